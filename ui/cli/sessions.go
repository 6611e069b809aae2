package cli

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"cairn/store/sessions"
	"cairn/ui/internal/output"
)

func (c env) sessionsCommand() *cobra.Command {
	return group("sessions", "List, search and read past conversations",
		c.sessionsList(), c.sessionsSearch(), c.sessionsShow(), c.sessionsRename(), c.sessionsTitle(),
		c.sessionsDelete(), c.sessionsPrune(), c.sessionsTrash(), c.sessionsRestore(),
		c.sessionsStats(), c.sessionsShrink(), c.sessionsExport(), c.sessionsImport(),
		c.sessionsNew(), c.sessionsAppend(), c.sessionsEnd(), c.sessionsRollover(), c.sessionsRoute())
}

func (c env) sessionsList() *cobra.Command {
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
			page, err := c.app.Sessions().List(cmd.Context(), filter)
			if err != nil {
				return err
			}
			if err := c.out.Table(page, sessionTable(page.Sessions, filter)); err != nil {
				return err
			}
			if page.More && c.out.Width() > 0 {
				c.out.Notef("There are more; --limit 0 lists them all.")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&filter.Source, "source", "", "only conversations from `SOURCE`, such as cli, telegram or cron")
	flags.IntVar(&filter.Limit, "limit", 20, "list at most `N`; 0 is no limit")
	flags.IntVar(&filter.Offset, "offset", 0, "pass over the first `N`")
	flags.BoolVar(&filter.All, "all", false, "include archived sessions, subagents and earlier segments")
	choiceFlag(cmd, &order, "sort", "put first the latest to be started, or to be active",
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

// localMinute writes a time of the store as the user's clock showed it.
func localMinute(t sessions.Time) string {
	if t.IsZero() {
		return "unknown time"
	}
	return t.Local().Format("2006-01-02 15:04")
}
