package gateway

import (
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/coffer-sync/coffer/internal/fault"
)

// Builtin is a tool that the gateway answers itself. Its name must not hold two
// underscores in a row: every server's tool has them, so the two can never clash.
type Builtin struct{ addTo func(*mcp.Server) }

// ReadOnly makes a tool that changes nothing. Its schemas come from In and Out.
func ReadOnly[In, Out any](name, description string, answer func(context.Context, In) (Out, error)) Builtin {
	tool := &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}}
	return Builtin{func(front *mcp.Server) {
		mcp.AddTool(front, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
			out, err := answer(ctx, in)
			if err != nil {
				err = errors.New(fault.Line(err))
			}
			return nil, out, err
		})
	}}
}
