package agents

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/coffer-sync/coffer/internal/durable"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/fsutil"
)

const (
	maxFileMB = 64
	attempts  = 5 // at writing a file that the agent keeps rewriting
)

var errChanged = errors.New("changed meanwhile")

// snapshot is a file at one moment.
type snapshot struct {
	exists bool
	text   string
	mode   fs.FileMode
}

func readFile(path string) (snapshot, error) {
	// Opening a pipe would block, so look first.
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return snapshot{mode: 0o600}, nil
	case err != nil:
		return snapshot{}, fault.New(fault.Failed, "cannot read an agent's settings: %w", err)
	case !info.Mode().IsRegular():
		return snapshot{}, fault.New(fault.ConfigInvalid, "%s is not a regular file", path)
	case info.Size() > maxFileMB<<20:
		return snapshot{}, fault.New(fault.ConfigInvalid, "%s is larger than the %d MB that coffer reads", path, maxFileMB)
	}
	var text strings.Builder
	text.Grow(int(info.Size()))
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(&text, file)
	}
	if err != nil {
		return snapshot{}, fault.New(fault.Failed, "cannot read an agent's settings: %w", err)
	}
	return snapshot{exists: true, text: text.String(), mode: info.Mode().Perm()}, nil
}

// read parses one of the agent's files. A missing file reads as an empty document.
func (a Agent) read(path string) (document, error) {
	found, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return a.parse(path, found)
}

// edit applies change to a file, and writes it if that made a difference.
func (a Agent) edit(path string, change func(*editor)) error {
	for range attempts {
		if err := a.editOnce(path, change); !errors.Is(err, errChanged) {
			return err
		}
	}
	return fault.New(fault.WriteFailed, "%s keeps changing; it is left alone and retried later", path)
}

func (a Agent) editOnce(path string, change func(*editor)) error {
	found, err := readFile(path)
	if err != nil {
		return err
	}
	before, err := a.parse(path, found)
	if err != nil {
		return err
	}
	e := &editor{document: before}
	change(e)
	if err := e.verify(before); err != nil {
		return fault.New(fault.ConfigInvalid, "%s is left alone: %w", path, err).WithHint("make the change by hand")
	}
	if e.document == before {
		return nil
	}
	target, err := a.target(path, found)
	if err != nil {
		return err
	}
	mark := ""
	if strings.HasPrefix(found.text, byteOrderMark) {
		mark = byteOrderMark
	}
	if err := replace(target, found, mark+e.source()); err != nil {
		return fault.New(fault.WriteFailed, "cannot write %s: %w", path, err)
	}
	return nil
}

// target returns the file to rename over, so that a link into someone's dotfiles stays a link.
func (a Agent) target(path string, found snapshot) (string, error) {
	if found.exists || fsutil.Exists(path) {
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			return "", fault.New(fault.ConfigInvalid, "%s leads to a file that is missing", path).Because(err)
		}
		return target, nil
	}
	if !fsutil.IsFolder(a.Dir) {
		return "", fault.New(fault.ConfigInvalid, "the agent's folder %s does not exist", a.Dir).
			WithHint("run the agent once, or name its folder with --config-dir")
	}
	return path, nil
}

// replace takes a last look at the file, because agents take no lock that coffer could share.
func replace(path string, old snapshot, text string) error {
	return durable.WriteFileIf(path, []byte(text), old.mode, func() error {
		if now, err := readFile(path); err != nil || now != old {
			return errChanged
		}
		return nil
	})
}
