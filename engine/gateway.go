package engine

import (
	"context"
	"io"
	"log/slog"

	"github.com/coffer-sync/coffer/credentials"
	"github.com/coffer-sync/coffer/engine/internal/search"
	"github.com/coffer-sync/coffer/hooks"
	"github.com/coffer-sync/coffer/resources"
)

// ServeMCP offers the MCP servers in an agent's scope as one server on in and out, until in or
// ctx ends. It follows changes to the vault. An empty agent gets only what every agent gets,
// which includes tools to search and read the trees.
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
		Env: v.opts.Env, Version: v.opts.Version, Log: log, Tools: []hooks.GatewayTool{v.searchTool(), v.readTool()},
		Stores: func(ctx context.Context) (resources.Registry, credentials.Store, error) {
			s, err := read(ctx, v, func(s stores) (stores, error) { return s, nil })
			return s.registry, s.credentials, err
		},
	}
}

func (v *Vault) searchTool() hooks.GatewayTool {
	type input struct {
		Query  string `json:"query" jsonschema:"Plain words, all of which must occur in a file's text or name. Case is ignored, and part of a word matches."`
		Folder string `json:"folder,omitempty" jsonschema:"Look only in this folder, such as knowledge/work or memory."`
		Limit  int    `json:"limit,omitempty" jsonschema:"The most files to return, up to 100. The default is 20."`
	}
	type output struct {
		Results []SearchResult `json:"results"`
	}
	const description = "Search the user's notes, memories and skills. Returns the best files first, each with its path and a matching line. Open one with vault_read."
	return hooks.ReadOnlyTool("vault_search", description, func(ctx context.Context, in input) (output, error) {
		results, err := v.Search(ctx, SearchQuery{Text: in.Query, Folder: in.Folder, Limit: in.Limit})
		return output{results}, err
	})
}

func (v *Vault) readTool() hooks.GatewayTool {
	type input struct {
		Path   string `json:"path" jsonschema:"A path from vault_search, such as knowledge/plan.md."`
		Offset int64  `json:"offset,omitempty" jsonschema:"The byte to start at: 0, or the next_offset of the previous page."`
	}
	const description = "Read a text file among the user's notes, memories and skills, up to 32 KiB at a time. If there is more, the answer has a next_offset."
	return hooks.ReadOnlyTool("vault_read", description, func(ctx context.Context, in input) (search.Page, error) {
		return v.readText(ctx, in.Path, in.Offset)
	})
}
