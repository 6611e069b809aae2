package cli

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"cairn/store/sessions"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func sessionsCommand(a *app.App, out *output.Printer) *cobra.Command {
	return group("sessions", "List, search and read past conversations",
		sessionsList(a, out),
		sessionsSearch(a, out),
		sessionsShow(a, out),
		sessionsDelete(a, out),
		sessionsPrune(a, out),
		sessionsRename(a, out),
		sessionsTitle(a, out),
		sessionsStats(a, out),
		sessionsShrink(a, out),
		sessionsExport(a, out),
		sessionsImport(a, out),
		sessionsTrash(a, out),
		sessionsRestore(a, out),
		sessionsNew(a, out),
		sessionsAppend(a, out),
		sessionsEnd(a, out),
		sessionsRollover(a, out),
		sessionsRoute(a, out),
	)
}

func sessionsList(a *app.App, out *output.Printer) *cobra.Command {
	var filter sessions.Filter
	order := string(sessions.ByStart)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List recent conversations",
		Long: "List recent conversations, as Hermes does. A conversation that was compressed into several\n" +
			"sessions is listed once, under the id of its latest.",
		Example: "  cairn sessions list --source telegram --limit 50\n  cairn sessions list --sort active",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			filter.Order = sessions.ListOrder(order)
			page, err := a.Sessions().List(cmd.Context(), filter)
			if err != nil {
				return err
			}
			if err := out.Table(page, sessionTable(page.Sessions, filter)); err != nil {
				return err
			}
			if page.More && out.Width() > 0 {
				out.Notef("There are more; --limit 0 lists them all.")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&filter.Source, "source", "", "only conversations from `SOURCE`, such as cli, telegram or cron")
	flags.IntVar(&filter.Limit, "limit", 20, "list at most `N`; 0 is no limit")
	flags.IntVar(&filter.Offset, "offset", 0, "pass over the first `N`")
	flags.BoolVar(&filter.All, "all", false, "include archived sessions, subagents and earlier segments")
	choiceFlag(cmd, flags, &order, "sort", "put first the latest to be started, or to be active",
		string(sessions.ByStart), string(sessions.ByActivity))
	return cmd
}

func sessionTable(list []sessions.Session, filter sessions.Filter) output.Table {
	table := output.Table{
		Columns: []output.Column{
			{Name: "ID", Whole: true}, {Name: "TITLE"}, {Name: "SOURCE"}, {Name: "MSGS", Right: true}, {Name: "LAST ACTIVE", Whole: true},
		},
		Empty: "No conversations yet. To look around a sample, add --demo.",
	}
	switch {
	case filter.Offset > 0:
		table.Empty = fmt.Sprintf("No conversations beyond the first %d.", filter.Offset)
	case filter.Source != "":
		table.Empty = fmt.Sprintf("No conversations from %q.", filter.Source)
	}
	for _, s := range list {
		table.Rows = append(table.Rows, []string{
			s.ID, cmp.Or(s.Title, s.FirstWords, "(untitled)"), s.Source, strconv.Itoa(s.MessageCount), localMinute(s.LastActive),
		})
	}
	return table
}

// localMinute writes a time of the store as the person's clock showed it.
func localMinute(t sessions.Time) string {
	if t.IsZero() {
		return "unknown time"
	}
	return t.Local().Format("2006-01-02 15:04")
}
