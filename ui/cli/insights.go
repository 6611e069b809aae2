package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"cairn/store/sessions/insights"
	"cairn/themes"
	insightspage "cairn/views/pages/insights"
)

func (c env) insightsCommand() *cobra.Command {
	var period insights.Period
	cmd := &cobra.Command{
		Use:   "insights",
		Short: "Show tokens, cost, models, sources, tools and skills over time",
		Long: "Sum up the sessions that started in a period. The cost is what the agent recorded; where it\n" +
			"recorded none the cost is unknown, and a sum marked + leaves those sessions out.",
		Example: "  cairn insights --days 7\n  cairn insights --source telegram --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			in, err := insights.Compute(cmd.Context(), c.app.AllSessions(), period)
			if err != nil {
				return err
			}
			if in.Sessions == 0 {
				return c.out.Result(in, "%s For a longer period, raise --days.", insightspage.Nothing(in))
			}
			return c.out.Styled(in, func() string { return insightspage.Report(c.out.Theme(), in, min(cmp.Or(c.out.Width(), 100), 120)) })
		},
	}
	cmd.Flags().IntVar(&period.Days, "days", 30, "count the sessions started in the last `N` days")
	cmd.Flags().StringVar(&period.Source, "source", "", "only sessions from `SOURCE`, such as cli, telegram or cron")
	return cmd
}

func (c env) sessionsStats() *cobra.Command {
	return &cobra.Command{
		Use:   "stats",
		Short: "Count the sessions and messages",
		Long: "Count the sessions and messages, and give the size of the database or of cairn's index.\n" +
			"`cairn sessions shrink --dry-run` shows where the bytes go.",
		Example: "  cairn sessions stats",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			stats, err := insights.ReadStats(cmd.Context(), c.app.Sessions())
			if err != nil {
				return err
			}
			return c.out.Text(stats, func(w io.Writer) { writeStats(w, stats, c.app.Sessions().Indexed()) })
		},
	}
}

func writeStats(w io.Writer, s insights.Stats, indexed bool) {
	row := func(name, value string) { fmt.Fprintf(w, "%-16s %10s\n", name, value) }
	count := func(name string, n int) { row(name, humanize.Comma(int64(n))) }
	count("Sessions", s.Sessions)
	for _, source := range slices.SortedFunc(maps.Keys(s.BySource), func(a, b string) int {
		return cmp.Or(s.BySource[b]-s.BySource[a], cmp.Compare(a, b))
	}) {
		count("  "+themes.Line(source), s.BySource[source])
	}
	if s.Archived > 0 {
		count("Archived", s.Archived)
	}
	if s.Subagents > 0 {
		count("Subagents", s.Subagents)
	}
	count("Messages", s.Messages)
	if indexed {
		row("Size of index", diskSize(s.Bytes+s.LogBytes))
		return
	}
	row("Size", diskSize(s.Bytes))
	if s.LogBytes > 0 {
		row("Write-ahead log", diskSize(s.LogBytes))
	}
}
