package cli

import (
	"context"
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
	var since, session string
	var req prompt.Request
	cmd := &cobra.Command{
		Use:   "context",
		Short: "Show what the agent loads for its next session",
		Long: `Show what the agent loads for its next session: its instruction files, memory and skills, in its own order.
The text goes to standard output; each block's cost, and why it is in or out, to standard error.`,
		Example: `  cairn context                              # the text for this folder, and what it costs
  cairn context --session "Discount codes"   # the whole prompt that a conversation had
  cairn context --diff "Discount codes"      # what has changed since that session began
  cairn context --query "how do we deploy?" --budget 2000`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			if cmd.Flags().Changed("session") {
				return c.printStoredPrompt(ctx, session)
			}
			if cmd.Flags().Changed("budget") && req.Budget == 0 {
				return store.Errorf(store.BadArguments, "a budget of 0 tokens holds nothing").Hintf("give a positive number, or leave out --budget")
			}
			req.Project = c.app.ProjectFilter()
			if card, setUp := prompt.Card(ctx, c.app.Home()); setUp {
				req.Card = card
			}
			// JSON has the passages in its blocks. Plain output has only the text to show them in.
			req.Extras = req.Extras || req.Query != "" && !c.out.JSON
			if !cmd.Flags().Changed("diff") {
				next, err := prompt.Select(ctx, c.app.Memory(), c.app.Sessions(), req)
				if err != nil {
					return err
				}
				return c.printContext(ctx, next)
			}
			next, diff, err := prompt.Compare(ctx, c.app.Memory(), c.app.Sessions(), req, since)
			if err != nil {
				return err
			}
			result := struct {
				prompt.Context
				Diff prompt.Diff `json:"diff"`
			}{next, diff}
			return c.out.Text(result, func(w io.Writer) { writeContextDiff(w, diff, c.app.Sessions().ShortID(ctx, diff.SessionID)) })
		},
	}
	cmd.Flags().StringVar(&session, "session", "", "print the prompt stored with the conversation `ID|TITLE`")
	cmd.Flags().StringVar(&since, "diff", "", "compare with the prompt frozen in the conversation `ID|TITLE`")
	cmd.Flags().StringVar(&req.Query, "query", "", "add the older passages that bear on `TEXT`")
	cmd.Flags().IntVar(&req.Budget, "budget", 0, "keep within `TOKENS`, leaving blocks out by priority")
	cmd.Flags().BoolVar(&req.Extras, "extras", false, "add what the agent does not load, such as the scratchpad and engrams")
	for _, other := range []string{"diff", "query", "budget", "extras"} {
		cmd.MarkFlagsMutuallyExclusive("session", other)
	}
	return cmd
}

func (c env) printStoredPrompt(ctx context.Context, ref string) error {
	stored, err := prompt.Read(ctx, c.app.Sessions(), ref)
	if err != nil {
		return err
	}
	if stored.Text == "" {
		return store.Errorf(store.NotFound, "%q (%s) has no stored prompt", stored.Name, c.app.Sessions().ShortID(ctx, stored.SessionID)).
			Hintf("`cairn context` shows what it would get if resumed")
	}
	return c.out.Result(stored, "%s", stored.Text)
}

func (c env) printContext(ctx context.Context, next prompt.Context) error {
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
	total := "tokens in these blocks"
	if next.Budget > 0 {
		total = "of " + humanize.Comma(int64(next.Budget)) + " tokens"
	} else if next.Query != "" {
		total = "tokens for this question"
	}
	c.out.Notef("%-3s  %-*s %7s  %s", "", width, "Total", cost(next.Tokens), total)
	c.out.Notef("")
	if own := next.Instructions; own != nil {
		c.out.Notef("The agent's own instructions add %s tokens, measured in `cairn context --session %s`.",
			cost(own.Tokens), c.app.Sessions().ShortID(ctx, own.SessionID))
	} else if !c.app.Sessions().Indexed() {
		c.out.Notef("The agent's own instructions come on top; no stored prompt shows their size.")
	}
	c.out.Notef("%s", next.Unseen)
	return nil
}

func writeContextDiff(w io.Writer, diff prompt.Diff, shortID string) {
	session := fmt.Sprintf("%q (%s)", diff.Name, shortID)
	switch {
	case !diff.Stored:
		fmt.Fprintf(w, "%s has no stored prompt, so there is nothing to compare.\n", session)
	case len(diff.Changes) == 0:
		fmt.Fprintf(w, "Nothing has been added or removed since %s.\n", session)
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
