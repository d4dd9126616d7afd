package gateway

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/coffer-sync/coffer/resources"
)

// lastWithHandshake is the newest version of MCP that begins with initialize.
const lastWithHandshake = "2025-11-25"

var errClosed = errors.New("it closed the connection")

// link is one connection to a server: for stdio, the life of one process.
type link struct {
	opts    Options
	log     *slog.Logger
	output  *tail
	process *process // nil over HTTP
	conn    mcp.Connection
	session *mcp.ClientSession
	// alive ends with the connection, and its cause says why.
	alive context.Context
	end   context.CancelCauseFunc
	// stale receives when the server says that a list has changed.
	stale chan struct{}

	lastToken atomic.Int64
	progress  sync.Map // of progressHandler, by token
}

// open starts a server and lists what it offers. The link lasts until ctx ends or the server fails.
func open(ctx context.Context, server Server, opts Options, output *tail) (*link, catalog, error) {
	starting, cancel := withLimit(ctx, timeout(server.Config.SpawnTimeoutSeconds, opts.Limits.Spawn), "spawn_timeout_seconds")
	defer cancel()
	// Many servers exit if anything precedes initialize, so the newer protocol is the second try.
	for version := lastWithHandshake; ; version = "" {
		l := newLink(ctx, opts, server.Name, output)
		var offered catalog
		err := l.connect(starting, server, version)
		if err == nil {
			offered, err = await(starting, func() (catalog, error) { return l.list(starting) })
		}
		if err == nil {
			return l, offered, nil
		}
		explained := l.explain(err)
		if l.close(); version == "" || l.session != nil || !refusesHandshake(err) {
			return nil, catalog{}, explained
		}
	}
}

func newLink(ctx context.Context, opts Options, server string, output *tail) *link {
	l := &link{opts: opts, log: opts.Log.With("server", server), output: output, stale: make(chan struct{}, 1)}
	l.alive, l.end = context.WithCancelCause(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { l.end(errStopped) })
	context.AfterFunc(l.alive, func() { forget() })
	return l
}

func refusesHandshake(err error) bool {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (refusal.Code == jsonrpc.CodeMethodNotFound || refusal.Code == mcp.CodeUnsupportedProtocolVersion)
}

func (l *link) connect(ctx context.Context, server Server, version string) error {
	transport, err := l.transport(server)
	if err != nil {
		return err
	}
	if l.conn, err = transport.Connect(l.alive); err != nil {
		return err
	}
	l.session, err = await(ctx, func() (*mcp.ClientSession, error) {
		return l.client().Connect(ctx, connected{l.conn}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	})
	if err != nil {
		return err
	}
	go func() { l.end(errors.Join(errClosed, l.session.Wait())) }()
	return nil
}

func (l *link) transport(server Server) (_ mcp.Transport, err error) {
	if server.Config.Transport.Type == resources.HTTP {
		return httpTransport(server), nil
	}
	if l.process, err = startProcess(server, l.opts.Env, l.output); err != nil {
		return nil, err
	}
	return &mcp.IOTransport{Reader: l.process.messages, Writer: l.process.stdin}, nil
}

// connected lets the link keep the connection, so that it can close one whose handshake hangs.
type connected struct{ conn mcp.Connection }

func (c connected) Connect(context.Context) (mcp.Connection, error) { return c.conn, nil }

func (l *link) client() *mcp.Client {
	return mcp.NewClient(l.opts.identity(), &mcp.ClientOptions{
		Capabilities:                &mcp.ClientCapabilities{}, // roots, sampling and elicitation are not relayed
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { l.markStale() },
		PromptListChangedHandler:    func(context.Context, *mcp.PromptListChangedRequest) { l.markStale() },
		ResourceListChangedHandler:  func(context.Context, *mcp.ResourceListChangedRequest) { l.markStale() },
		ProgressNotificationHandler: l.passProgress,
	})
}

func (l *link) markStale() {
	select {
	case l.stale <- struct{}{}:
	default:
	}
}

// explain words a failure without secrets. A process's exit says more than its broken pipe.
func (l *link) explain(err error) error {
	ownDoing := errors.Is(err, errStopped) || errors.Is(err, context.Canceled) || errors.As(err, new(timeoutError))
	if l.process != nil && !ownDoing && within(l.opts.Limits.Grace, l.process.exited) {
		if _, answered := errors.AsType[*jsonrpc.Error](err); !answered {
			return l.process.exit()
		}
	}
	return errors.New(l.output.mask(err.Error()))
}

func (l *link) close() {
	l.end(errStopped)
	if l.process != nil {
		l.process.stop(l.opts.Limits.Grace)
	}
	if l.conn != nil {
		// Over HTTP this says goodbye, which a dead server must not hold up.
		ctx, cancel := context.WithTimeout(context.Background(), l.opts.Limits.Grace)
		defer cancel()
		_, _ = await(ctx, func() (any, error) { return nil, l.conn.Close() })
	}
}
