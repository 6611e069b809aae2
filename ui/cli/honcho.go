package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/honcho"
	"cairn/store/sys/textfmt"
	"cairn/ui/internal/output"
)

// honchoGroup holds the Honcho commands.
type honchoGroup struct{ env }

func (c env) honchoCommand() *cobra.Command {
	h := honchoGroup{env: c}
	return group("honcho", "See and correct what Honcho has concluded about you",
		h.setup(), h.status(), h.card(), h.ask(), h.conclusions(), h.forget(), h.push())
}

// with returns a RunE that connects to Honcho and calls run.
func (h honchoGroup) with(run func(cmd *cobra.Command, client *honcho.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		client, err := honcho.Connect(cmd.Context(), h.app.Home())
		if err != nil {
			return err
		}
		h.out.Warn(client.Settings().Warnings...)
		return run(cmd, client, args)
	}
}

func (h honchoGroup) card() *cobra.Command {
	return &cobra.Command{
		Use:   "card",
		Short: "Show the facts on your card, in the agent's view and your own",
		Args:  cobra.NoArgs,
		RunE: h.with(func(cmd *cobra.Command, client *honcho.Client, _ []string) error {
			cards, err := client.Cards(cmd.Context())
			if err != nil {
				return err
			}
			return h.out.Text(map[string]any{"cards": cards}, func(w io.Writer) {
				for i, card := range cards {
					if i > 0 {
						fmt.Fprintln(w)
					}
					fmt.Fprintln(w, card.View())
					for _, fact := range card.Facts {
						fmt.Fprintln(w, "-", strings.ReplaceAll(fact, "\n", "\n  "))
					}
					if len(card.Facts) == 0 {
						fmt.Fprintln(w, "  (no card yet)")
					}
				}
			})
		}),
	}
}

func (h honchoGroup) ask() *cobra.Command {
	var level string
	cmd := &cobra.Command{
		Use:     "ask QUESTION",
		Short:   "Ask Honcho's model a question about you",
		Example: `  cairn honcho ask "How do I like my code reviewed?"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: h.with(func(cmd *cobra.Command, client *honcho.Client, args []string) error {
			answer, err := client.Ask(cmd.Context(), strings.Join(args, " "), level)
			if err != nil {
				return err
			}
			return h.out.Result(answer, "%s", cmp.Or(answer.Answer, "Honcho has no answer to that."))
		}),
	}
	cmd.Flags().StringVar(&level, "level", "", "reason at `LEVEL`: minimal, low, medium, high or max")
	return cmd
}

func (h honchoGroup) conclusions() *cobra.Command {
	var query, add string
	var limit int
	list := func(cmd *cobra.Command, client *honcho.Client, args []string) error {
		return h.listConclusions(cmd, client, cmp.Or(strings.Join(args, " "), query), limit)
	}
	cmd := &cobra.Command{
		Use:   "conclusions",
		Short: "List, search or add conclusions",
		Example: `  cairn honcho conclusions
  cairn honcho conclusions search editors
  cairn honcho conclusions add "Prefers tea"`,
		Args: noSuchCommand,
		RunE: h.with(func(cmd *cobra.Command, client *honcho.Client, _ []string) error {
			if cmd.Flags().Changed("add") {
				return h.conclude(cmd, client, []string{add})
			}
			return list(cmd, client, nil)
		}),
	}
	cmd.PersistentFlags().IntVar(&limit, "limit", 0, "show at most `N`; 0 is no limit")
	cmd.Flags().StringVar(&query, "query", "", "show those nearest in meaning to `TEXT`")
	cmd.Flags().StringVar(&query, "search", "", "the same as --query `TEXT`")
	cmd.Flags().StringVar(&add, "add", "", "add `TEXT` as a conclusion")
	cmd.MarkFlagsMutuallyExclusive("query", "search", "add")
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the conclusions, newest first", Args: cobra.NoArgs, RunE: h.with(list)},
		&cobra.Command{Use: "search QUERY", Short: "Find conclusions by meaning", Args: cobra.MinimumNArgs(1), RunE: h.with(list)},
		&cobra.Command{Use: "add TEXT", Short: "Add a conclusion", Args: cobra.MinimumNArgs(1), RunE: h.with(h.conclude)},
	)
	return cmd
}

func (h honchoGroup) listConclusions(cmd *cobra.Command, client *honcho.Client, query string, limit int) error {
	found, err := client.Conclusions(cmd.Context(), query, limit)
	if err != nil {
		return err
	}
	table := output.Table{
		Columns: []output.Column{{Name: "ID", Whole: true}, {Name: "DATE", Whole: true}, {Name: "OBSERVER"}, {Name: "CONCLUSION"}},
		Empty:   "There are no conclusions. Honcho draws them some time after it gets messages.",
	}
	for _, c := range found.Conclusions {
		date := ""
		if !c.Created.IsZero() {
			date = c.Created.Local().Format(time.DateOnly)
		}
		table.Rows = append(table.Rows, []string{c.ID, date, c.Observer, c.Content})
	}
	if found.More {
		defer h.out.Notef("There are more; raise --limit to see them.")
	}
	return h.out.Table(found, table)
}

func (h honchoGroup) conclude(cmd *cobra.Command, client *honcho.Client, args []string) error {
	made, err := client.Conclude(cmd.Context(), strings.Join(args, " "))
	if err != nil {
		return err
	}
	return h.out.Result(map[string]any{"conclusion": made}, "Added %s to %s.", made.ID, made.View())
}

func (h honchoGroup) forget() *cobra.Command {
	return &cobra.Command{
		Use:   "forget ID",
		Short: "Delete a conclusion",
		Args:  cobra.ExactArgs(1),
		RunE: h.with(func(cmd *cobra.Command, client *honcho.Client, args []string) error {
			if err := client.Writable(); err != nil {
				return err
			}
			if err := h.out.Confirm(cmd.Context(), fmt.Sprintf("Delete the conclusion %s for good?", args[0])); err != nil {
				return err
			}
			if err := client.Forget(cmd.Context(), args[0]); err != nil {
				return err
			}
			return h.out.Result(map[string]any{"deleted": args}, "Deleted the conclusion %s.", args[0])
		}),
	}
}

func (h honchoGroup) push() *cobra.Command {
	var o honcho.PushOptions
	cmd := &cobra.Command{
		Use:   "push ID|TITLE|--all",
		Short: "Send conversations to Honcho",
		Long: `Send one conversation to Honcho, or with --all those that are listed, except scheduled jobs and group chats.
Only what you and the agent said is sent, with secrets masked, and nothing that Honcho has already.`,
		Example: `  cairn honcho push --all --dry-run
  cairn honcho push "my project"`,
		RunE: h.with(func(cmd *cobra.Command, client *honcho.Client, args []string) error {
			if o.Session = strings.TrimSpace(strings.Join(args, " ")); len(args) > 0 && o.Session == "" {
				return store.Errorf(store.BadArguments, "the conversation's name is empty").Hintf("give an id or a title, or --all")
			}
			o.Progress = h.out.Progress("Honcho")
			if !h.out.Yes {
				o.Confirm = func(plan honcho.Pushed) error { return h.out.Confirm(cmd.Context(), "Send "+pushTotals(plan)+"?") }
			}
			pushed, err := client.Push(cmd.Context(), h.app.Sessions(), o)
			if err != nil {
				return err
			}
			return h.out.Text(pushed, func(w io.Writer) { writePushed(w, pushed) })
		}),
	}
	cmd.Flags().BoolVar(&o.All, "all", false, "send every conversation that is yours alone")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "show what would be sent, and send nothing")
	return cmd
}

func pushTotals(p honcho.Pushed) string {
	return fmt.Sprintf("%s from %s to the workspace %s at %s",
		english.Plural(p.Messages, "message", ""), english.Plural(len(p.Sessions), "conversation", ""), p.Workspace, p.URL)
}

func writePushed(w io.Writer, p honcho.Pushed) {
	for _, s := range p.Sessions {
		fmt.Fprintf(w, "%s  %5d  %s\n", s.ShortID, s.Messages, textfmt.OneLine(s.Name))
	}
	switch {
	case p.Messages == 0 && p.Refused > 0:
		fmt.Fprintf(w, "Sent nothing: Honcho refused %s.\n", english.Plural(p.Refused, "message", ""))
	case p.Messages == 0:
		fmt.Fprintln(w, "There is nothing new to send.")
	case p.DryRun:
		fmt.Fprintf(w, "Would send %s.\n", pushTotals(p))
	default:
		fmt.Fprintf(w, "Sent %s.\nIts conclusions can take half an hour to appear.\n", pushTotals(p))
	}
	if p.Skipped > 0 {
		fmt.Fprintf(w, "Left out %s that Honcho was sent before.\n", english.Plural(p.Skipped, "message", ""))
	}
}
