// Package githash computes git object ids at the speed of the processor's SHA-1
// instructions, so that live files can be compared with a commit without storing them.
package githash

import (
	"crypto/sha1"
	"hash"
	"strconv"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Entry is one version of a path, as a git tree records it. The zero Entry means absent.
type Entry struct {
	Mode filemode.FileMode
	ID   plumbing.Hash
}

// Exists reports whether the path is present.
func (e Entry) Exists() bool { return e.Mode != filemode.Empty }

// IsFolder reports whether the path is a folder.
func (e Entry) IsFolder() bool { return e.Mode == filemode.Dir }

// IsFile reports whether the path is a regular file, executable or not.
func (e Entry) IsFile() bool { return e.Mode == filemode.Regular || e.Mode == filemode.Executable }

// File returns the Entry of a plain file with this content.
func File(content []byte) Entry {
	return Entry{Mode: filemode.Regular, ID: Sum(plumbing.BlobObject, content)}
}

// Hasher hashes the content of one object as it is written.
type Hasher struct{ hash.Hash }

// New starts the id of an object whose content is size bytes long.
func New(kind plumbing.ObjectType, size int64) Hasher {
	header := append(append(make([]byte, 0, 32), kind.String()...), ' ')
	header = append(strconv.AppendInt(header, size, 10), 0)
	h := sha1.New()
	h.Write(header)
	return Hasher{h}
}

// ID returns the id of what was written.
func (h Hasher) ID() (id plumbing.Hash) {
	h.Sum(id[:0])
	return id
}

// Sum returns the id of an object.
func Sum(kind plumbing.ObjectType, content []byte) plumbing.Hash {
	h := New(kind, int64(len(content)))
	h.Write(content)
	return h.ID()
}

// AppendEntry adds one row to the content of a tree object. Rows must come in Compare's order.
func AppendEntry(tree []byte, name string, entry Entry) []byte {
	tree = append(strconv.AppendUint(tree, uint64(entry.Mode), 8), ' ')
	tree = append(append(tree, name...), 0)
	return append(tree, entry.ID[:]...)
}

// Compare orders the rows of a tree as git does: a folder sorts as if its name ended in a slash.
func Compare(a string, aIsFolder bool, b string, bIsFolder bool) int {
	shared := min(len(a), len(b))
	switch {
	case a[:shared] < b[:shared]:
		return -1
	case a[:shared] > b[:shared]:
		return 1
	}
	return byteAt(a, shared, aIsFolder) - byteAt(b, shared, bIsFolder)
}

func byteAt(name string, i int, isFolder bool) int {
	switch {
	case i < len(name):
		return int(name[i])
	case isFolder:
		return '/'
	}
	return 0
}
