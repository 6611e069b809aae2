package cli

import (
	"github.com/spf13/cobra"

	"cairn/store"
)

// clientFlag gives an undo command the flag that [chosenStep] reads.
func clientFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("client", false, "take back the last change that an MCP client made, not your own")
	return cmd
}

// chosenStep returns step, unless --client was given.
func chosenStep(cmd *cobra.Command, step store.Step) store.Step {
	if client, _ := cmd.Flags().GetBool("client"); client { // a command without the flag gives false
		return store.UndoClient
	}
	return step
}
