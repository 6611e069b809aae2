package cli

import (
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
)

func (m *memoryGroup) backfill() *cobra.Command {
	return &cobra.Command{
		Use:   "backfill",
		Short: "Note past conversations in the daily logs",
		Long: "Add a hand-off line for each past conversation, with its title and where it stopped, to the log of\n" +
			"that day. Secrets are redacted. A conversation that has its line does not get another.",
		Example: "  cairn memory backfill",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			progress, finish := m.out.Progress("Writing hand-off lines")
			done, err := recorder(m.app).Backfill(cmd.Context(), progress)
			finish()
			if err != nil {
				return err
			}
			return m.out.Result(done, "Added %s to the daily logs; %d already there, %d skipped as empty or still going on.",
				english.Plural(done.Added, "hand-off line", ""), done.Already, done.Skipped)
		},
	}
}
