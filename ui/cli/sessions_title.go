package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/sessions"
)

func (c env) sessionsRename() *cobra.Command {
	return &cobra.Command{
		Use:   "rename ID TITLE",
		Short: "Give a conversation a title",
		Long: "Give a conversation a title of up to 100 characters that no other has. ID may be the start of\n" +
			"an id, or the present title. An empty TITLE takes the title away.",
		Example: "  cairn sessions rename 20250305_0915 debugging auth flow\n  cairn sessions rename \"old title\" \"\"",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := c.app.Sessions().Rename(cmd.Context(), args[0], strings.Join(args[1:], " "))
			if err != nil {
				return err
			}
			result := map[string]sessions.Session{"session": s}
			if s.Title == "" {
				return c.out.Result(result, "Session %s now has no title.", s.ID)
			}
			return c.out.Result(result, "Session %s is now %q.", s.ID, s.Title)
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
