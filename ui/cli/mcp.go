package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"cairn/ui/internal/app"
	"cairn/ui/mcp"
)

func (c env) mcpCommand(version string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve memory, skills and conversations to any agent, over MCP",
		Long: "Speak the Model Context Protocol on standard input and output, until the input ends. The client\n" +
			"gets the memory as it stands when it connects, tools for every layer, and each skill as a prompt.\n" +
			"With --read-only, the tools that write are left out.",
		Example: "  cairn mcp install claude\n  cairn mcp --home ~/.hermes --read-only",
		Args:    noSuchCommand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c.out.JSON = false // standard output is the protocol's, so a failure goes to standard error
			if c.out.Interactive() {
				c.out.Notef("Waiting for an MCP client on standard input; ctrl+d ends it.")
			}
			opts := mcp.Options{Version: version, Hermes: c.app.Options().Hermes, Named: c.app.Options().Named()}
			return mcp.Serve(cmd.Context(), c.app.Memory(), c.app.Sessions(), opts, c.out.Input(cmd.Context()), c.out.Out)
		},
	}
	cmd.AddCommand(c.mcpInstall())
	return cmd
}

func (c env) mcpInstall() *cobra.Command {
	return &cobra.Command{
		Use:   "install CLIENT",
		Short: "Register cairn as an MCP server with an agent",
		Long: "Register cairn with CLIENT (" + strings.Join(mcp.Clients(), ", ") + "), by running that agent's own command.\n" +
			"The server gets the home that the flags choose, and --read-only and --project if they are given.\n" +
			"Running it again replaces the registration.",
		Example:   "  cairn mcp install claude --read-only\n  cairn --agent claude mcp install codex",
		Args:      cobra.ExactArgs(1),
		ValidArgs: mcp.Clients(),
		RunE: func(cmd *cobra.Command, args []string) error {
			done, err := mcp.Install(cmd.Context(), c.app, args[0])
			if err != nil {
				return err
			}
			access := map[bool]string{true: "read", false: "read and change"}[c.app.Home().ReadOnly]
			return c.out.Result(done, "Registered with %s. From its next session it can %s the %s home in %s.",
				app.AgentByID(done.Client).Name(), access, c.app.Home().Agent.Name(), done.Home)
		},
	}
}
