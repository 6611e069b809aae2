package cli

import (
	"github.com/spf13/cobra"

	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func sessionsCommand(_ *app.App, _ *output.Printer) *cobra.Command {
	return group("sessions", "List, search and read past conversations")
}
