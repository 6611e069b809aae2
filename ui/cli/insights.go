package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"cairn/store/sessions/insights"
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
			in, err := insights.Compute(cmd.Context(), c.app.Sessions(), period)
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
