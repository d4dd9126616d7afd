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
	var swept time.Time
	var backOff time.Duration
	var lastError string
	for ctx.Err() == nil {
		config, err := c.vault.Config(ctx)
		pause := time.Duration(max(config.PollRemoteSeconds, 1)) * time.Second
		var report *Report
		if err == nil && config.Auto {
			sweep := c.now().Round(0).Sub(swept).Abs() >= time.Duration(config.IntervalSeconds)*time.Second
			if report, err = c.Sync(ctx, RunOptions{automatic: true, peek: !sweep}); err == nil && report.Err != nil {
				err = report.Err
			} else if err == nil && sweep {
				swept = c.now().Round(0) // without the monotonic reading, the time that a laptop sleeps counts
			}
		}
		switch {
		case ctx.Err() != nil, fault.Is(err, fault.BridgeNotConnected):
		case err != nil:
			backOff = min(max(2*backOff, pause), maxBackOff)
			if pause = max(backOff, remote.RetryAfter(err)); err.Error() != lastError {
				log.Warn("bridge failed", "error", err, "hint", fault.From(err).Hint)
			}
			lastError = err.Error()
		default:
			if backOff, lastError = 0, ""; report != nil && len(report.Sent)+len(report.Received) > 0 {
				log.Info("bridged", "sent", len(report.Sent), "received", len(report.Received), "status", report.State)
			}
		}
		_ = c.sleep(ctx, pause) // the loop's condition sees the end
	}
}
