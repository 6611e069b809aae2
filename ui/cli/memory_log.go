package cli

import (
	"github.com/spf13/cobra"

	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func memoryLogCommand(a *app.App, out *output.Printer) *cobra.Command {
	return &cobra.Command{
		Use:   "memory-log",
		Short: "Print the path of the debug log",
		Long: "Print the path of cairn's debug log, which holds events, codes and sizes, and never text.\n" +
			"In a Sero home, a second line gives the folder of Sero's own logs, which may hold text.",
		Example: `  tail "$(cairn memory-log | head -1)"`,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			logs := a.Home().Logs()
			if logs.Sero == "" {
				return out.Result(logs, "%s", logs.Path)
			}
			return out.Result(logs, "%s\n%s", logs.Path, logs.Sero)
		},
	}
}
