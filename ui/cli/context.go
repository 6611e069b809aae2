package cli

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"cairn/search/prompt"
	"cairn/store"
)

func (c env) contextCommand() *cobra.Command {
	var session string
	var req prompt.Request
	cmd := &cobra.Command{
		Use:   "context",
		Short: "Show what the next session gets from identity, skills and memory",
		Long: `Show what the next session gets from identity, skills and memory.
The text goes to standard output; each block's cost, and why it is in or out, to standard error.`,
		Example: `  cairn context                       the exact text, and what it costs
  cairn context --diff "my project"   what has changed since that session began
  cairn context --query "how do we deploy?" --budget 2000`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("budget") && req.Budget == 0 {
				return store.Errorf(store.BadArguments, "a budget of 0 tokens holds nothing").Hintf("give a positive number, or leave out --budget")
			}
			if card, setUp := prompt.Card(cmd.Context(), c.app.Home()); setUp {
				req.Card = card
			}
			next, err := prompt.Select(cmd.Context(), c.app.Memory(), c.app.Sessions(), req)
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("diff") {
				return c.printContext(next)
			}
			diff, err := next.Since(cmd.Context(), c.app.Sessions(), session)
			if err != nil {
				return err
			}
			result := struct {
				prompt.Context
				Diff prompt.Diff `json:"diff"`
			}{next, diff}
			return c.out.Text(result, func(w io.Writer) { writeContextDiff(w, diff) })
		},
	}
	cmd.Flags().StringVar(&session, "diff", "", "compare with the prompt frozen in the conversation `ID|TITLE`")
	cmd.Flags().StringVar(&req.Query, "query", "", "add the older passages that bear on `TEXT`")
	cmd.Flags().IntVar(&req.Budget, "budget", 0, "keep within `TOKENS`, leaving blocks out by priority")
	return cmd
}

func (c env) printContext(next prompt.Context) error {
	if err := c.out.Result(next, "%s", next.Text); err != nil {
		return err
	}
	cost := func(tokens int) string { return "≈" + humanize.Comma(int64(tokens)) }
	width := len("Skill index")
	for _, b := range next.Blocks {
		width = max(width, utf8.RuneCountInString(b.Title))
	}
	c.out.Notef("")
	for _, b := range next.Blocks {
		state, tokens := "out", ""
		if b.Included {
			state, tokens = "in", cost(b.Tokens)
		} else if b.Dropped() {
			tokens = cost(b.Tokens)
		}
		c.out.Notef("%-3s  %-*s %7s  %s", state, width, b.Title, tokens, b.Reason)
	}
	total := "tokens added to every request"
	if next.Budget > 0 {
		total = "of " + humanize.Comma(int64(next.Budget)) + " tokens"
	} else if next.Query != "" {
		total = "tokens for this question"
	}
	c.out.Notef("%-3s  %-*s %7s  %s", "", width, "Total", cost(next.Tokens), total)
	return nil
}

func writeContextDiff(w io.Writer, diff prompt.Diff) {
	session := fmt.Sprintf("%q (%s)", diff.Name, diff.SessionID)
	switch {
	case !diff.Stored:
		fmt.Fprintf(w, "%s has no stored prompt, so there is nothing to compare.\n", session)
	case len(diff.Changes) == 0:
		fmt.Fprintf(w, "No entry or skill has been added or removed since %s.\n", session)
	default:
		fmt.Fprintf(w, "Since %s:\n", session)
	}
	list := func(sign string, items []string) {
		for _, item := range items {
			fmt.Fprintln(w, sign, strings.ReplaceAll(item, "\n", "\n  "))
		}
	}
	for _, change := range diff.Changes {
		fmt.Fprintf(w, "\n%s\n", change.Title)
		list("-", change.Removed)
		list("+", change.Added)
	}
}
