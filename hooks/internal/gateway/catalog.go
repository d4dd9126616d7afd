package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxPages ends a list whose cursors never repeat and never end.
const maxPages = 1000

// catalog is what a server offers, by its own names and URIs. It is never changed once made.
type catalog struct {
	tools     map[string]*mcp.Tool
	prompts   map[string]*mcp.Prompt
	resources map[string]*mcp.Resource
	templates map[string]*mcp.ResourceTemplate
}

// list asks the server for what it advertises. Only its tools are essential.
func (l *link) list(ctx context.Context) (c catalog, err error) {
	has := cmp.Or(l.session.InitializeResult().Capabilities, &mcp.ServerCapabilities{})
	// The SDK panics at a definition that it finds invalid, so each is tried on a server that nobody uses.
	trial := mcp.NewServer(l.opts.identity(), nil)
	if has.Tools != nil {
		if c.tools, err = collect(ctx, l, l.toolPage, func(t *mcp.Tool) string { trial.AddTool(t, nil); return t.Name }); err != nil {
			return c, fmt.Errorf("cannot list its tools: %w", err)
		}
	}
	var promptErr, resourceErr, templateErr error
	if has.Prompts != nil {
		c.prompts, promptErr = collect(ctx, l, l.promptPage, func(p *mcp.Prompt) string { return p.Name })
	}
	if has.Resources != nil {
		c.resources, resourceErr = collect(ctx, l, l.resourcePage, func(r *mcp.Resource) string { trial.AddResource(r, nil); return r.URI })
		c.templates, templateErr = collect(ctx, l, l.templatePage, func(t *mcp.ResourceTemplate) string { trial.AddResourceTemplate(t, nil); return t.URITemplate })
	}
	if err := errors.Join(promptErr, resourceErr, templateErr); err != nil && ctx.Err() == nil {
		l.log.Warn("cannot list its prompts or resources", "cause", l.output.mask(err.Error()))
	}
	return c, nil
}

// collect reads every page of a list, and keeps each item under the key that admit returns for it.
func collect[T any](ctx context.Context, l *link, page func(context.Context, string) ([]*T, string, error), admit func(*T) string) (map[string]*T, error) {
	all := map[string]*T{}
	var seen []string
	for cursor := ""; !slices.Contains(seen, cursor) && len(seen) < maxPages; {
		seen = append(seen, cursor)
		items, next, err := page(ctx, cursor)
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
			break
		} else if err != nil {
			return nil, err
		}
		for _, item := range items {
			if err := catch(func() { all[admit(item)] = item }); err != nil {
				l.log.Warn("left out an invalid definition", "cause", l.output.mask(err.Error()))
			}
		}
		cursor = next // the last page has none, which was seen first
	}
	delete(all, "")
	return all, nil
}

func (l *link) toolPage(ctx context.Context, cursor string) ([]*mcp.Tool, string, error) {
	page, err := l.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
	if err != nil {
		return nil, "", err
	}
	return page.Tools, page.NextCursor, nil
}

func (l *link) promptPage(ctx context.Context, cursor string) ([]*mcp.Prompt, string, error) {
	page, err := l.session.ListPrompts(ctx, &mcp.ListPromptsParams{Cursor: cursor})
	if err != nil {
		return nil, "", err
	}
	return page.Prompts, page.NextCursor, nil
}

func (l *link) resourcePage(ctx context.Context, cursor string) ([]*mcp.Resource, string, error) {
	page, err := l.session.ListResources(ctx, &mcp.ListResourcesParams{Cursor: cursor})
	if err != nil {
		return nil, "", err
	}
	return page.Resources, page.NextCursor, nil
}

func (l *link) templatePage(ctx context.Context, cursor string) ([]*mcp.ResourceTemplate, string, error) {
	page, err := l.session.ListResourceTemplates(ctx, &mcp.ListResourceTemplatesParams{Cursor: cursor})
	if err != nil {
		return nil, "", err
	}
	return page.ResourceTemplates, page.NextCursor, nil
}

func originsOf[T any](server string, items map[string]T) (origins []origin) {
	for key := range items {
		origins = append(origins, origin{server, key})
	}
	return origins
}
