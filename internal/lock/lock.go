// Package lock makes processes take turns through a file. The system releases a
// lock when its holder dies, so none is ever stale.
package lock

import (
	"context"
	"fmt"
	"time"

	"github.com/gofrs/flock"
)

const retryEvery = 10 * time.Millisecond

// File is the path of a lock file.
type File string

// Acquire waits for the lock. If it has to wait, it first calls waiting, which may be nil.
func (f File) Acquire(ctx context.Context, waiting func()) (release func(), err error) {
	held := flock.New(string(f))
	locked, err := held.TryLock()
	if err == nil && !locked {
		if waiting != nil {
			waiting()
		}
		_, err = held.TryLockContext(ctx, retryEvery)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", f, err)
	}
	return func() { held.Close() }, nil
}

// Held reports whether someone holds the lock at this instant.
func (f File) Held() bool {
	probe := flock.New(string(f))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}
