package autosync

import (
	"context"
	"time"

	"github.com/coffer-sync/coffer/internal/fault"
)

// runIfChanged looks before it runs, because a run's own writes raise events too.
func (w *Worker) runIfChanged(ctx context.Context) {
	w.firstChange = time.Time{}
	if changed, err := w.Vault.Changed(ctx); changed || err != nil {
		w.run(ctx)
	}
}

func (w *Worker) probe(ctx context.Context) {
	w.lastProbe = w.now()
	if w.watcher == nil {
		w.noteChange(w.lastProbe.Add(-w.Quiet))
	}
	head, err := w.Vault.Probe(ctx)
	if err != nil {
		// A run records why the remote is away, where status shows it. After that, the back-off decides.
		if w.retryAt.IsZero() && ctx.Err() == nil {
			w.run(ctx)
		}
		return
	}
	isNew := head != "" && head != w.attempted
	if w.attempted = head; isNew {
		w.run(ctx)
	}
}

func (w *Worker) run(ctx context.Context) {
	// The run forgets the change that made the watches stale, so nothing later would renew them.
	w.rewatch(ctx, false)
	began := w.now()
	mayPush := !began.Before(w.pushAllowedAt())
	w.firstChange, w.lastRun, w.lastProbe = time.Time{}, began, began
	outcome, err := w.Vault.Run(ctx, mayPush)
	if ctx.Err() != nil {
		return
	}
	w.notePushes(outcome.Pushes, w.now())
	if outcome.Sent+outcome.Received+outcome.Conflicts > 0 {
		w.Log.Info("synced", "sent", outcome.Sent, "received", outcome.Received, "conflicts", outcome.Conflicts,
			"took", w.now().Sub(w.stepBegan).Round(time.Millisecond))
	}
	if err != nil {
		w.noteFailure(w.now(), fault.Is(err, fault.RemoteUnreachable))
		w.report(err)
		return
	}
	if w.noteSuccess(); w.failure != "" {
		w.failure = ""
		w.Log.Info("sync works again")
	}
	if outcome.Unsent && !mayPush {
		w.retryAt = began
	}
}

// report logs a failure once, however often it repeats.
func (w *Worker) report(err error) {
	if err == nil {
		return
	}
	failure := fault.From(err)
	kind := string(failure.Code) + string(failure.Reach)
	if failure.Reach == "" {
		kind += failure.Message
	}
	if kind != w.failure {
		w.failure = kind
		w.Log.Error("sync failed; retrying with back-off", "code", failure.Code, "cause", failure.Message, "hint", failure.Hint)
	}
}
