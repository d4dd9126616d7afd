package engine

import (
	"context"
	"io"
	"log/slog"

	"github.com/coffer-sync/coffer/credentials"
	"github.com/coffer-sync/coffer/hooks"
	"github.com/coffer-sync/coffer/resources"
)

// ServeMCP offers the MCP servers in an agent's scope as one server on in and out, until in or
// ctx ends. It follows changes to the vault. An empty agent gets only what every agent gets.
func (v *Vault) ServeMCP(ctx context.Context, agent string, in io.Reader, out io.Writer, log *slog.Logger) error {
	return v.gateway(log).Serve(ctx, agent, in, out)
}

// ProbeServer starts an MCP server as ServeMCP would, reports what it offers and stops it.
// A server that is dormant here is not started. The report of one that fails has its last output.
func (v *Vault) ProbeServer(ctx context.Context, name string, log *slog.Logger) (hooks.ServerReport, error) {
	server, err := v.Resource(ctx, resources.Ref{Kind: resources.MCPServer, Name: name})
	if err != nil {
		return hooks.ServerReport{}, err
	}
	return v.gateway(log).Probe(ctx, server)
}

func (v *Vault) gateway(log *slog.Logger) hooks.Gateway {
	return hooks.Gateway{
		Env: v.opts.Env, Version: v.opts.Version, Log: log,
		Stores: func(ctx context.Context) (resources.Registry, credentials.Store, error) {
			s, err := read(ctx, v, func(s stores) (stores, error) { return s, nil })
			return s.registry, s.credentials, err
		},
	}
}
