// Package autosync decides when a vault syncs by itself: after local changes have
// settled, when the remote has moved, and now and then in any case.
package autosync

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/coffer-sync/coffer/internal/wait"
)

const (
	// tick is how often the settings and the commands' change counter are read.
	tick = 500 * time.Millisecond
	// A tick that comes this much too early or late means that the machine slept, or its clock was set.
	sleepGap = 10 * time.Second
	// A run under way gets this long to finish when the worker is stopped.
	stopGrace = 5 * time.Second
)

// Vault is what the worker drives.
type Vault interface {
	// Settings also returns a counter that rises whenever a command changes the vault.
	Settings(ctx context.Context) (settings Settings, changes int64, err error)
	// Changed reports, without the network, whether a run would find something here.
	Changed(ctx context.Context) (bool, error)
	// Probe returns the remote's head if this machine has not merged it, and otherwise nothing.
	Probe(ctx context.Context) (string, error)
	Run(ctx context.Context, mayPush bool) (Outcome, error)
	// SetPollingReason records why the trees are polled and not watched; empty if they are watched.
	SetPollingReason(ctx context.Context, reason string) error
}

// Outcome is what the worker needs to know of a run, also of one that failed.
type Outcome struct {
	Sent, Received, Conflicts, Pushes int
	// Unsent says that commits still wait for a push.
	Unsent bool
}

// Worker syncs one vault.
type Worker struct {
	Vault Vault
	Roots []string
	// Touched hears, from any goroutine, where the next scan must look.
	Touched func(Place)
	Now     func() time.Time
	Log     *slog.Logger

	// watch is how the roots are watched; nil means through the operating system.
	watch func(roots []string, changed func(Place)) (treeWatcher, error)

	schedule
	watcher treeWatcher
	polling string
	counter int64
	// attempted is the unmerged head that the last probe found, so that one which cannot be merged starts only one run.
	attempted string
	failure   string
	stepBegan time.Time

	mu     sync.Mutex
	events [2]time.Time // the first and the last since they were taken
}

// Run works until ctx ends.
func (w *Worker) Run(ctx context.Context) {
	if w.watch == nil {
		w.watch = watch
	}
	defer w.stopWatching()
	work, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()
	w.report(w.Vault.SetPollingReason(work, ""))
	for ctx.Err() == nil {
		wallBefore, steadyBefore := w.now(), time.Now()
		var idle time.Duration
		if worked := w.step(work); !worked {
			idle = w.untilNext()
		}
		working := time.Since(steadyBefore)
		_ = wait.For(ctx, idle) // the loop ends with ctx
		if gap := w.now().Sub(wallBefore) - working - idle; gap.Abs() > sleepGap {
			w.Log.Info("woke up", "after", gap.Round(time.Second).String())
			w.restart(w.now())
		}
	}
}

// now drops the monotonic reading, which stands still while a laptop sleeps.
func (w *Worker) now() time.Time { return w.Now().Round(0) }

func (w *Worker) untilNext() time.Duration {
	now := w.now()
	next := now.Add(tick)
	for _, due := range []time.Time{w.changeDue(), w.runDue(), w.probeDue()} {
		if w.On && due.After(now) {
			next = earliest(next, due)
		}
	}
	return next.Sub(now)
}

// step does the most urgent thing that is due, and reports whether there was one. Another may be due behind it.
func (w *Worker) step(ctx context.Context) bool {
	if err := w.refresh(ctx); err != nil || !w.On {
		w.report(err)
		return false
	}
	w.stepBegan = w.now()
	switch now := w.stepBegan; {
	case !now.Before(w.runDue()):
		w.rewatch(ctx, w.watcher == nil)
		w.Touched(Anywhere) // the sweep trusts no watcher
		w.run(ctx)
	case !w.changeDue().IsZero() && !now.Before(w.changeDue()):
		w.rewatch(ctx, false)
		w.runIfChanged(ctx)
	case !now.Before(w.probeDue()):
		w.probe(ctx)
	default:
		return false
	}
	return true
}

// refresh takes in the settings and whatever has changed since the last tick.
func (w *Worker) refresh(ctx context.Context) error {
	settings, counter, err := w.Vault.Settings(ctx)
	if err != nil {
		return err
	}
	if settings.On != w.On {
		w.Log.Info("auto-sync", "on", settings.On)
	}
	if settings.On != w.On || settings.Remote != w.Remote {
		w.restart(w.now())
		w.stopWatching()
		w.notePolling(ctx, "")
	}
	if w.Settings = settings; counter != w.counter {
		w.counter = counter
		w.noteChange(w.now())
	}
	if w.watcher != nil && w.watcher.rootsMoved() {
		w.rewatch(ctx, true)
		w.noteChange(w.now())
	}
	w.takeEvents()
	return nil
}
