package livetree

import "golang.org/x/sync/errgroup"

// earlyFlushFiles is how many files are staged between two early flushes.
const earlyFlushFiles = 2000

// earlyFlush has the disk write while a large batch is still being staged, so that Commit waits only for the rest.
type earlyFlush struct{ group *errgroup.Group }

// start does nothing while the last flush is under way.
func (f *earlyFlush) start(root string) {
	if f.group == nil {
		f.group = new(errgroup.Group)
		f.group.SetLimit(1)
	}
	f.group.TryGo(func() error {
		d, err := openRoot(root)
		if err != nil {
			return nil // Commit finds out what became of the tree
		}
		defer d.close()
		return d.syncDisk()
	})
}

// wait returns the first failure, which the system would not report to a later flush.
func (f *earlyFlush) wait() error {
	group := f.group
	if f.group = nil; group == nil {
		return nil
	}
	return group.Wait()
}
