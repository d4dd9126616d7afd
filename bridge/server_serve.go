package bridge

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"github.com/coffer-sync/coffer/bridge/internal/web"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/lock"
	"github.com/coffer-sync/coffer/internal/wait"
)

const (
	// transferTime allows for a full batch on a slow line, and for a long poll.
	transferTime = 10 * time.Minute
	drainTime    = 5 * time.Second
	tidyEvery    = time.Minute
)

// Serve answers requests until ctx ends. It calls listening with its URL once clients can connect.
func (s *Server) Serve(ctx context.Context, listening func(url string)) error {
	release, err := s.claim(ctx)
	if err != nil {
		return err
	}
	defer release()
	listener, url, err := s.endpoint.listen(ctx)
	if err != nil {
		return err
	}
	listening(url)
	return s.serveOn(ctx, listener)
}

func (s *Server) claim(ctx context.Context) (release func(), err error) {
	attempt, giveUp := context.WithCancel(ctx)
	defer giveUp()
	release, err = lock.File(filepath.Join(s.dir, "server.lock")).Acquire(attempt, giveUp)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		return nil, fault.New(fault.InProgress, "a server is already running for this vault").WithHint("use that one, or stop it first")
	}
	return release, err
}

func (s *Server) serveOn(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	requests := web.WithStopping(context.WithoutCancel(ctx), ctx.Done())
	server := &http.Server{
		Handler: s.Handler(), BaseContext: func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: transferTime, WriteTimeout: transferTime, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 32 << 10, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	var running sync.WaitGroup
	running.Go(func() { s.keepTidy(ctx) })
	running.Go(func() {
		<-ctx.Done()
		draining, cancel := context.WithTimeout(requests, drainTime)
		defer cancel()
		if server.Shutdown(draining) != nil {
			server.Close() // a client can repeat any write
		}
	})
	err := server.Serve(listener)
	stop()
	running.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func (s *Server) keepTidy(ctx context.Context) {
	if err := s.notes.Recover(ctx); err != nil && ctx.Err() == nil {
		s.log.Error("cannot finish an interrupted commit of notes", "error", err)
	}
	for ctx.Err() == nil {
		if err := errors.Join(s.knowledge.Tidy(ctx), s.devices.Tidy(ctx)); err != nil && ctx.Err() == nil {
			s.log.Error("cannot tidy the database", "error", err)
		}
		_ = wait.For(ctx, tidyEvery) // the loop ends with ctx
	}
}
