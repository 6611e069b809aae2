package cli

import (
	"github.com/spf13/cobra"

	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func skillsCommand(_ *app.App, _ *output.Printer) *cobra.Command {
	return group("skills", "List and read the agent's skills")
}
