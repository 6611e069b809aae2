// Package mcp offers a home's memory, skills and conversations to any agent, over the Model
// Context Protocol. Each tool presents an action of the stores, so none can skip a lock, guard or budget.
package mcp

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/charmbracelet/x/ansi"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/sys/panics"
	"cairn/themes"
	"cairn/ui/internal/rescue"
)

// Options say how the server was started.
type Options struct {
	Version string
	Hermes  store.Home // that of the Hermes which started the server, from [HermesHome]
	Named   bool       // the user chose the home, by a flag or a variable
}

// server is one connection to one home.
type server struct {
	home store.Home
	mem  *memory.Store
	db   *sessions.DB
	opts Options
	mcp  *mcp.Server

	client atomic.Value // the name that the client gave

	mu      sync.Mutex
	prompts map[string]string // from the name of each that is registered to what it was made of
}

// Serve answers one client, until in or ctx ends. It writes nothing but the protocol to out. A
// read-only home gets no tool that writes.
func Serve(ctx context.Context, mem *memory.Store, db *sessions.DB, opts Options, in io.Reader, out io.Writer) error {
	s := &server{home: mem.Home(), mem: mem, db: db, opts: opts}
	s.mcp = mcp.NewServer(&mcp.Implementation{Name: "cairn", Version: opts.Version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Prompts: &mcp.PromptCapabilities{ListChanged: true}},
		// The instructions and the lists hold the user's memory and skills.
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	for _, t := range s.tools() {
		if !t.writes || !s.home.ReadOnly {
			s.mcp.AddTool(t.describe(), s.handler(t))
		}
	}
	s.mcp.AddReceivingMiddleware(withRecover, s.withMasks, s.withClientName, s.withSnapshot, s.withFreshPrompts)
	if err := s.mcp.Run(ctx, transport{in, out}); err != nil && ctx.Err() == nil {
		return store.Errorf(store.BadArguments, "the connection to the client broke: %w", err).
			Hintf("send one JSON-RPC message a line, or let an MCP client start this command")
	}
	return nil
}

func (s *server) tools() []tool {
	tools := []tool{
		s.memoryTool(), s.memoryContextTool(), s.memorySearchTool(),
		s.sessionSearchTool(),
		s.skillsListTool(), s.skillViewTool(), s.skillManageTool(),
		s.engramLearnTool(), s.engramRecallTool(),
	}
	if s.mem.Has(memory.Scratchpad) {
		tools = append(tools, s.scratchpadTool())
	}
	if s.mem.Has(memory.Daily) {
		tools = append(tools, s.dailyLogTool())
	}
	if s.db.Changeable() == nil {
		tools = append(tools, s.sessionRecordTool())
	}
	return tools
}

// withRecover turns a panic outside a tool into the failure of one request.
func withRecover(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
		if caught := panics.Catch(func() { result, err = next(ctx, method, request) }); caught != nil {
			failure := rescue.Explain(caught)
			return nil, fmt.Errorf("%w; %s", failure, failure.Hint)
		}
		return result, err
	}
}

// withClientName notes what the client calls itself, when it initializes or, in newer protocols, in any request.
func (s *server) withClientName(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		var info *mcp.Implementation
		if greeting, ok := request.GetParams().(*mcp.InitializeParams); ok && greeting != nil {
			info = greeting.ClientInfo
		} else if named, ok := request.(interface{ ClientInfo() *mcp.Implementation }); ok {
			info = named.ClientInfo()
		}
		if info != nil {
			s.client.Store(info.Name)
		}
		return next(ctx, method, request)
	}
}

// clientName returns the name under which the client's writes are recorded: one short line, never empty.
func (s *server) clientName() string {
	const longest = 40
	if s.opts.Hermes.Dir != "" {
		return "hermes"
	}
	name, _ := s.client.Load().(string)
	return cmp.Or(ansi.Truncate(themes.Line(name), longest, "…"), "an MCP client")
}

// writable returns the home through which a tool writes, marked with the client's name. It refuses if the
// profile may be the wrong one, if config.yaml cannot be read, or if one of safeguards, which are keys of it, is in doubt.
func (s *server) writable(safeguards ...string) (store.Home, error) {
	if err := s.checkProfile(); err != nil {
		return store.Home{}, err
	}
	if err := s.home.Config().Doubt(safeguards...); err != nil {
		return store.Home{}, store.Errorf(store.Blocked, "nothing is written while the configuration is in doubt: %w", err).
			Hintf("ask the user to correct config.yaml, then call again")
	}
	home := s.home
	home.Client = s.home.Secrets().Mask(s.clientName())
	return home, nil
}
