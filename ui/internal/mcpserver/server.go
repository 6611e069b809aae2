// Package mcpserver offers a home's memory, skills and conversations to any agent, over the Model
// Context Protocol. Each tool presents an action of the stores, so none can skip a lock, guard or budget.
package mcpserver

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cairn/store"
	"cairn/store/plur"
	"cairn/store/sessions"
	"cairn/store/sys/panics"
	"cairn/ui/internal/rescue"
)

// server is one connection to one home.
type server struct {
	home store.Home
	db   *sessions.DB
	mcp  *mcp.Server

	engrams func() (*plur.Store, error)

	mu      sync.Mutex
	prompts map[string]string // from the name of each that is registered to what it was made of
}

// Serve answers one client, until in or ctx ends. It writes nothing but the protocol to out. A
// read-only home gets no tool that writes.
func Serve(ctx context.Context, home store.Home, db *sessions.DB, version string, in io.Reader, out io.Writer) error {
	s := &server{home: home, db: db}
	s.engrams = sync.OnceValues(func() (*plur.Store, error) { return plur.Locate(home, "") })
	s.mcp = mcp.NewServer(&mcp.Implementation{Name: "cairn", Version: version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Prompts: &mcp.PromptCapabilities{ListChanged: true}},
	})
	for _, t := range s.tools() {
		if !t.writes || !home.ReadOnly {
			s.mcp.AddTool(t.describe(), s.handler(t))
		}
	}
	s.mcp.AddReceivingMiddleware(surviving, s.withSnapshot, s.withFreshPrompts)
	if err := s.mcp.Run(ctx, transport{in, out}); err != nil && ctx.Err() == nil {
		if strings.Contains(err.Error(), "maximum line length") { // the SDK does not export this error
			return store.Errorf(store.TooLong, "the client sent a message of over %d MiB", mcp.DefaultMaxLineLength>>20).
				Hintf("connect again, and send the content in smaller calls")
		}
		return store.Errorf(store.BadArguments, "the connection to the client broke: %w", err).
			Hintf("send one JSON-RPC message a line, or let an MCP client start this command")
	}
	return nil
}

func (s *server) tools() []tool {
	return []tool{
		s.memoryTool(), s.memorySearchTool(), s.scratchpadTool(), s.dailyLogTool(),
		s.sessionSearchTool(), s.sessionRecordTool(),
		s.skillsListTool(), s.skillViewTool(), s.skillManageTool(),
		s.engramLearnTool(), s.engramRecallTool(),
	}
}

// surviving turns a panic outside a tool into the failure of one request.
func surviving(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		if caught := panics.Catch(func() { result, err = next(ctx, method, request) }); caught != nil {
			failure := rescue.Explain(caught)
			return nil, fmt.Errorf("%w; %s", failure, failure.Hint)
		}
		return result, err
	}
}
