package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"cairn/skills/learn"
	"cairn/store"
)

func (c env) skillsSuggest() *cobra.Command {
	var session, save string
	var model bool
	cmd := &cobra.Command{
		Use:   "suggest",
		Short: "Draft skills from what happened in conversations",
		Long: `Draft a new skill from each conversation that had five or more tool calls,
an error that was overcome, a correction, or a workflow that recurs. Nothing is written without --save.`,
		Example: `  cairn skills suggest
  cairn skills suggest --session "Refresh staging data" --model
  cairn skills suggest --save refresh-staging-data`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			found, err := learn.Suggest(ctx, c.app.Home(), c.app.Sessions(), session)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("save") {
				return c.saveDraft(ctx, found, save, model)
			}
			if model {
				if found.Warnings, err = c.polishDrafts(ctx, found.Suggestions); err != nil {
					return err
				}
			}
			return c.listDrafts(cmd.Context(), found)
		},
	}
	cmd.Flags().StringVar(&session, "session", "", "read the conversation with this `ID` or title, and not the 200 most recent")
	cmd.Flags().StringVar(&save, "save", "", "save the draft with this `NAME`, or from the session with this id")
	cmd.Flags().BoolVar(&model, "model", false, "have a model polish the wording")
	return cmd
}

// polishDrafts polishes drafts in place. One that the model fails on stays as it is, with a warning.
func (c env) polishDrafts(ctx context.Context, drafts []learn.Draft) (warnings []string, err error) {
	if len(drafts) == 0 {
		return nil, nil
	}
	llm, err := c.announceModel(ctx, english.Plural(len(drafts), "draft", ""))
	if err != nil {
		return nil, err
	}
	for i, d := range drafts {
		if drafts[i], err = d.Polish(ctx, llm); store.Is(err, store.Unavailable) {
			warnings = append(warnings, fmt.Sprintf("%s is not polished: %v", d.Name, err))
		} else if err != nil {
			return nil, err
		}
	}
	return warnings, nil
}

func (c env) listDrafts(ctx context.Context, found learn.Drafts) error {
	blocks := make([]string, len(found.Suggestions))
	for i, d := range found.Suggestions {
		blocks[i] = c.describeDraft(ctx, d)
	}
	err := c.out.Result(found, "%s", strings.Join(blocks, "\n"))
	if len(blocks) == 0 {
		c.out.Notef("Found nothing that the skills lack. Conversations read: %d.", found.Conversations)
	} else {
		c.out.Notef("Nothing was written. Add --save %s to save the first.", found.Suggestions[0].Name)
	}
	return err
}

// saveDraft asks first about a model's words, which the user has not seen yet.
func (c env) saveDraft(ctx context.Context, found learn.Drafts, ref string, polish bool) error {
	if err := c.app.Home().Writable(); err != nil {
		return err
	}
	d, err := found.Pick(ref)
	if err != nil {
		return err
	}
	if polish {
		llm, err := c.announceModel(ctx, "the draft")
		if err != nil {
			return err
		}
		if d, err = d.Polish(ctx, llm); err != nil {
			return err
		}
		c.out.Announcef("%s", c.describeDraft(ctx, d))
		if err := c.out.Confirm(ctx, "Save this, which a model worded?"); err != nil {
			return err
		}
	}
	done, err := d.Save(ctx, c.app.Home())
	if err != nil {
		return err
	}
	return c.out.Result(done, "%s.", done.Message)
}

func (c env) describeDraft(ctx context.Context, d learn.Draft) string {
	var text strings.Builder
	fmt.Fprintf(
		&text,
		"%s  from “%s” (%s): %s\n",
		d.Name,
		d.Title,
		c.app.Sessions().ShortID(ctx, d.SessionID),
		strings.Join(d.Reasons(), ", "),
	)
	if d.Similar != "" {
		fmt.Fprintf(&text, "The skill %s is similar, and may be a better place for this.\n", d.Similar)
	}
	for line := range strings.SplitSeq("\n"+strings.TrimSpace(d.Draft), "\n") {
		fmt.Fprintln(&text, strings.TrimRight("  "+line, " "))
	}
	return text.String()
}
