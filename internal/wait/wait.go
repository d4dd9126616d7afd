// Package wait sleeps in a way that a context can end.
package wait

import (
	"context"
	"time"
)

// For returns nil after length, or the context's error if that ends first.
func For(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
