package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sys/textfmt"
	"cairn/ui/internal/output"
)

func (c env) sessionsCommand() *cobra.Command {
	changing := []*cobra.Command{
		c.sessionsRename(), c.sessionsTitle(), c.sessionsDelete(), c.sessionsPrune(), c.sessionsTrash(), c.sessionsRestore(),
		c.sessionsShrink(), c.sessionsImport(), c.sessionsNew(), c.sessionsAppend(), c.sessionsEnd(), c.sessionsRollover(), c.sessionsRoute(),
	}
	for _, cmd := range changing { // refuse before a preview, a question or the reading of input
		cmd.PreRunE = func(*cobra.Command, []string) error { return c.app.Sessions().Changeable() }
	}
	return group("sessions", "List, search and read past conversations",
		append(changing, c.sessionsList(), c.sessionsSearch(), c.sessionsShow(), c.sessionsStats(), c.sessionsExport())...)
}

func (c env) sessionsList() *cobra.Command {
	var filter sessions.Filter
	order := string(sessions.ByStart)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List recent conversations",
		Long: "List recent conversations, without subagents. A conversation that was compressed into several\n" +
			"sessions is listed once, under the id of its latest. --project keeps those held in or below a folder.",
		Example: "  cairn sessions list --source telegram --limit 50\n  cairn sessions list --sort active",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			filter.Order, filter.Project = sessions.ListOrder(order), c.app.ProjectFilter()
			page, err := c.app.AllSessions().List(cmd.Context(), filter)
			if err != nil {
				return err
			}
			table := sessionTable(page.Sessions, filter)
			if len(page.Sessions) == 0 && len(page.Warnings) > 0 {
				table.Empty = "No conversations can be listed."
			}
			if err := c.out.Table(page, table); err != nil {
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
	case filter.Project != "":
		table.Empty = fmt.Sprintf("No such conversations were held in or below %s.", filter.Project)
	case filter.Source != "":
		table.Empty = fmt.Sprintf("No conversations from %q.", filter.Source)
	}
	for _, s := range list {
		if s.Label != "" {
			table.Columns[2] = output.Column{Name: "AGENT", Whole: true}
		}
		title := cmp.Or(s.Title, s.Preview, "(untitled)")
		if s.Archived {
			title = "(archived) " + title
		}
		table.Rows = append(table.Rows, []string{
			s.ShortID, textfmt.Shorten(title, 120), cmp.Or(s.Label, s.Source), strconv.Itoa(s.MessageCount), localMinute(s.LastActive),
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

func (c env) sessionsRename() *cobra.Command {
	return &cobra.Command{
		Use:   "rename ID TITLE",
		Short: "Give a conversation a title",
		Long: "Give a conversation a title of up to 100 characters that no other has. ID may be the start of\n" +
			"an id, or the present title. An empty TITLE takes the title away.",
		Example: "  cairn sessions rename 20250305_0915 debugging auth flow\n  cairn sessions rename \"Discount codes\" \"\"",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := c.app.Sessions().Rename(cmd.Context(), args[0], strings.Join(args[1:], " "))
			if err != nil {
				return err
			}
			result := map[string]sessions.Session{"session": s}
			if s.Title == "" {
				return c.out.Result(result, "Session %s now has no title.", s.ShortID)
			}
			return c.out.Result(result, "Session %s is now %q.", s.ShortID, s.Title)
		},
	}
}

func (c env) sessionsTitle() *cobra.Command {
	var withModel bool
	cmd := &cobra.Command{
		Use:   "title [ID] --auto",
		Short: "Title untitled conversations from their first exchange",
		Long: "Title one untitled conversation, or all of them, from the first exchange. A title that is\n" +
			"already there is never replaced. Nothing leaves this machine without --model.",
		Example: "  cairn sessions title --auto\n  cairn sessions title 20250305_0915 --auto --model",
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), func(cmd *cobra.Command, args []string) error {
			if auto, _ := cmd.Flags().GetBool("auto"); !auto || slices.Contains(args, "") {
				return store.Errorf(store.BadArguments, "title takes --auto, after an id or by itself").
					Hintf("to choose a title yourself, run `cairn sessions rename ID TITLE`")
			}
			return nil
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			ref := cmp.Or(args...)
			titled, err := c.titleSessions(cmd.Context(), ref, withModel)
			if err != nil {
				return err
			}
			if titled.Skipped > 0 {
				c.out.Notef("Passed over %d with nothing to go by, or titled meanwhile.", titled.Skipped)
			}
			table := sessionTable(titled.Sessions, sessions.Filter{})
			table.Empty = "Nothing to title."
			if ref != "" && titled.Skipped == 0 {
				table.Empty = "That conversation has a title already; `cairn sessions rename` changes it."
			}
			return c.out.Table(titled, table)
		},
	}
	cmd.Flags().Bool("auto", false, "draw each title from the conversation")
	cmd.Flags().BoolVar(&withModel, "model", false, "send each first exchange to the model, and let it word the title")
	return cmd
}

// titleSessions keeps the titles that a model gave before it failed, so that a rerun goes on from there.
func (c env) titleSessions(ctx context.Context, ref string, withModel bool) (sessions.Titled, error) {
	if err := c.app.Home().Writable(); err != nil {
		return sessions.Titled{}, err
	}
	suggestions, err := c.app.Sessions().SuggestTitles(ctx, ref)
	if err != nil {
		return sessions.Titled{}, err
	}
	if !withModel || len(suggestions) == 0 {
		return c.app.Sessions().ApplyTitles(ctx, suggestions)
	}
	llm, err := c.announceModel(ctx, fmt.Sprintf("the first exchange of each untitled conversation (%d)", len(suggestions)))
	if err != nil {
		return sessions.Titled{}, err
	}
	suggestions, failure := llm.Titles(ctx, suggestions, nil)
	titled, err := c.app.Sessions().ApplyTitles(context.WithoutCancel(ctx), suggestions)
	if failure != nil && len(titled.Sessions) > 0 {
		c.out.Announcef("Titled %d before stopping; run the command again for the rest.", len(titled.Sessions))
	}
	return titled, cmp.Or(failure, err)
}
