package client

import (
	"context"
	"log/slog"
	"time"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/remote"
	"github.com/coffer-sync/coffer/internal/fault"
)

const maxBackOff = 5 * time.Minute

// AutoSync runs the bridge until ctx ends, whenever auto-sync is on and a server is connected. It asks the
// server for news as often as the git remote, and looks at the vault as often as the fallback sweep.
func (c *Client) AutoSync(ctx context.Context, log *slog.Logger) {
	p := poller{Client: c, log: log}
	for ctx.Err() == nil {
		_ = c.sleep(ctx, p.poll(ctx)) // the loop's condition sees the end
	}
}

type poller struct {
	*Client
	log       *slog.Logger
	swept     time.Time
	backOff   time.Duration
	lastError string // is not logged again
}

// poll does a run if one is wanted, and returns the pause until the next.
func (p *poller) poll(ctx context.Context) time.Duration {
	config, err := p.vault.Config(ctx)
	pause := time.Duration(max(config.PollRemoteSeconds, 1)) * time.Second
	if err == nil && config.Auto {
		err = p.run(ctx, time.Duration(config.IntervalSeconds)*time.Second)
	}
	switch {
	case ctx.Err() != nil, fault.Is(err, fault.BridgeNotConnected):
		return pause
	case err == nil:
		p.backOff, p.lastError = 0, ""
		return pause
	case err.Error() != p.lastError:
		p.log.Warn("bridge failed", "error", err, "hint", fault.From(err).Hint)
	}
	p.backOff, p.lastError = min(max(2*p.backOff, pause), maxBackOff), err.Error()
	return max(p.backOff, remote.RetryAfter(err))
}

func (p *poller) run(ctx context.Context, sweepEvery time.Duration) error {
	sweep := p.now().Sub(p.swept).Abs() >= sweepEvery
	report, err := p.Sync(ctx, RunOptions{automatic: true, onlyIfNews: !sweep})
	if err != nil {
		return err
	} else if report.Err != nil {
		return report.Err
	}
	if sweep {
		p.swept = p.now().Round(0) // without the monotonic reading, the time that a laptop sleeps counts
	}
	if len(report.Sent)+len(report.Received) > 0 {
		p.log.Info("bridged", "sent", len(report.Sent), "received", len(report.Received), "status", report.State)
	}
	return nil
}
