package area

import (
	"io"

	"github.com/coffer-sync/coffer/credentials"
)

// HoldsKey is the reason for which a file with a master key in it is skipped.
const HoldsKey = "it holds the master key"

// keyGuard fails the reading of a file as soon as a master key passes through it.
type keyGuard struct {
	io.ReadCloser
	tree     *Tree
	path     string
	detector credentials.KeyDetector
}

func (t *Tree) guardKeys(path string, file io.ReadCloser) io.ReadCloser {
	if len(t.KeyFingerprints) == 0 {
		return file
	}
	return &keyGuard{ReadCloser: file, tree: t, path: path, detector: credentials.KeyDetector{Fingerprints: t.KeyFingerprints}}
}

func (g *keyGuard) Read(p []byte) (int, error) {
	n, err := g.ReadCloser.Read(p)
	if _, _ = g.detector.Write(p[:n]); g.detector.Found {
		g.tree.withKey.Store(g.path, true)
		return 0, &Skip{g.path, HoldsKey}
	}
	return n, err
}

func (t *Tree) holdsKey(path string) bool {
	_, found := t.withKey.Load(path)
	return found
}
