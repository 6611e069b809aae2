package cli

import (
	"github.com/spf13/cobra"

	"cairn/ui/mcp"
)

func (c env) mcpCommand(version string) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve memory, skills and conversations to any agent, over MCP",
		Long: "Speak the Model Context Protocol on standard input and output, until the input ends. The client\n" +
			"gets the memory as it stands when it connects, tools for every layer, and each skill as a prompt.\n" +
			"With --read-only, the tools that write are left out.",
		Example: "  claude mcp add cairn -- cairn mcp --read-only\n  codex mcp add cairn -- cairn mcp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c.out.JSON = false // standard output is the protocol's, so a failure goes to standard error
			if c.out.Interactive() {
				c.out.Notef("Waiting for an MCP client on standard input; ctrl+d ends it.")
			}
			opts := mcp.Options{Version: version, Hermes: c.app.Options().Hermes, Named: c.app.Options().Named()}
			return mcp.Serve(cmd.Context(), c.app.Memory(), c.app.Sessions(), opts, c.out.Input(cmd.Context()), c.out.Out)
		},
	}
}
