package bridge

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/coffer-sync/coffer/bridge/internal/web"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/lock"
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
	address, secure, err := s.endpoint()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fault.New(fault.Failed, "cannot listen: %w", err).WithHint("choose another address with --listen; port 0 takes any that is free")
	}
	scheme := "http://"
	if secure != nil {
		scheme, listener = "https://", tls.NewListener(listener, secure)
	}
	listening(scheme + listener.Addr().String())
	return s.serveOn(ctx, listener)
}

func (s *Server) claim(ctx context.Context) (release func(), err error) {
	attempt, giveUp := context.WithCancel(ctx)
	defer giveUp()
	release, err = lock.File(s.path("server.lock")).Acquire(attempt, giveUp)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		return nil, fault.New(fault.InProgress, "a server is already running for this vault").WithHint("use that one, or stop it first")
	}
	return release, err
}

// endpoint refuses options under which tokens and notes would cross a network in the clear.
func (s *Server) endpoint() (address string, secure *tls.Config, err error) {
	host, port, err := net.SplitHostPort(s.opts.Listen)
	if _, notNumber := strconv.ParseUint(port, 10, 16); err != nil || notNumber != nil {
		return "", nil, fault.New(fault.ConfigInvalid, "%q is not a host and a port", s.opts.Listen).WithHint("for example: --listen %s", DefaultListen)
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if s.opts.TLSCert != "" || s.opts.TLSKey != "" {
		secure, err = s.loadTLS()
	} else if !net.ParseIP(host).IsLoopback() {
		err = fault.New(fault.ConfigInvalid, "%s is not a loopback address, and needs TLS", s.opts.Listen).
			WithHint("add --tls-cert FILE --tls-key FILE, or listen on %s behind an SSH tunnel", DefaultListen)
	}
	return net.JoinHostPort(host, port), secure, err
}

func (s *Server) loadTLS() (*tls.Config, error) {
	const hint = "give --tls-cert a PEM certificate chain, and --tls-key its private key"
	if s.opts.TLSCert == "" || s.opts.TLSKey == "" {
		return nil, fault.New(fault.ConfigInvalid, "TLS needs both a certificate and a key").WithHint(hint)
	}
	pair, err := tls.LoadX509KeyPair(s.opts.TLSCert, s.opts.TLSKey)
	if err != nil {
		return nil, fault.New(fault.ConfigInvalid, "cannot use the TLS files: %w", err).WithHint(hint)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
}

func (s *Server) serveOn(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	requests := web.WithStopping(context.WithoutCancel(ctx), ctx.Done())
	server := &http.Server{
		Handler: s.Handler(), BaseContext: func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: transferTime, WriteTimeout: transferTime, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 32 << 10, ErrorLog: slog.NewLogLogger(s.opts.Log.Handler(), slog.LevelWarn),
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
		s.opts.Log.Error("cannot finish an interrupted commit of notes", "error", err)
	}
	for ctx.Err() == nil {
		if err := errors.Join(s.knowledge.Tidy(ctx), s.devices.Tidy(ctx)); err != nil && ctx.Err() == nil {
			s.opts.Log.Error("cannot tidy the database", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(tidyEvery):
		}
	}
}
