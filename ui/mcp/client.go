package mcp

import (
	"cmp"
	"context"

	"github.com/charmbracelet/x/ansi"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cairn/store"
	"cairn/themes"
)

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
