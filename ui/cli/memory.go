package cli

import (
	"github.com/spf13/cobra"

	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func memoryCommand(_ *app.App, _ *output.Printer) *cobra.Command {
	return group("memory", "Read and correct what the agent remembers")
}
