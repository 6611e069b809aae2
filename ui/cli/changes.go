package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"cairn/skills/changes"
	"cairn/store/human"
	"cairn/store/sys/textfmt"
)

func (c env) changesCommand() *cobra.Command {
	var q changes.Query
	var since string
	cmd := &cobra.Command{
		Use:   "changes",
		Short: "Show what was learned, rewritten or lost since you last looked",
		Long: `Show the changes to memory and skills that you have not marked as seen, newest first, and the writes that wait for approval.
Your own edits in cairn are listed only with --all.`,
		Example: "  cairn changes\n  cairn changes --all --since 7d",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if cmd.Flag("since").Changed {
				if q.Since, err = human.Time(since, time.Now()); err != nil {
					return err
				}
			}
			list, err := c.app.Changes().List(cmd.Context(), q)
			if err == nil && len(list.Changes) == 0 {
				c.out.Notef("%s", map[bool]string{true: "No changes to show.", false: "Nothing new. --all shows what you have seen too."}[q.All])
			}
			return c.printChanges(cmd.Context(), list, err)
		},
	}
	cmd.Flags().StringVar(&since, "since", "", "show only the changes since `TIME`, such as 7d or 2026-03-01")
	cmd.Flags().BoolVar(&q.All, "all", false, "show the changes that you have seen too")
	cmd.AddCommand(c.changesSeen(), c.changesRevert(), c.changesApprove())
	return cmd
}

func (c env) changesSeen() *cobra.Command {
	return &cobra.Command{
		Use:     "seen [ID...]",
		Short:   "Mark changes as seen, or all of them",
		Long:    "Mark changes as seen, or with no ID all of them. A pending write stays until it is approved or rejected.",
		Example: "  cairn changes seen",
		RunE: func(cmd *cobra.Command, ids []string) error {
			list, err := c.app.Changes().MarkSeen(cmd.Context(), ids...)
			if err != nil {
				return err
			}
			return c.out.Result(list, "%s", list.Message)
		},
	}
}

func (c env) changesRevert() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "revert ID",
		Short: "Take back one change, and keep the later ones",
		Long: `Take back one change, or reject a pending write. If a later change touched the same entry or lines, nothing is written.
"cairn memory undo" or "cairn skills undo" takes the revert back.`,
		Example: "  cairn changes revert 3fa9c21e",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			log := c.app.Changes()
			if force {
				log = log.Force()
			}
			list, err := log.Revert(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return c.out.Result(list, "%s. `%s %s undo` takes that back.", list.Message, c.app.Commands().Cairn, list.Changes[0].Layer)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "bring back even text that looks dangerous")
	return cmd
}

func (c env) changesApprove() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "approve ID",
		Short:   "Make a pending write to memory or to a skill",
		Example: "  cairn changes approve 7c1e40b2",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			log := c.app.Changes()
			if force {
				log = log.Force()
			}
			list, err := log.Approve(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return c.out.Result(list, "%s", list.Message)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "let in even text that looks dangerous")
	return cmd
}

func (c env) skillsHistory() *cobra.Command {
	return &cobra.Command{
		Use:     "history NAME",
		Short:   "Show every change to a skill, and the conversation behind it",
		Long:    "Show every change to a skill, newest first, even one that has been deleted. `cairn changes revert ID` takes one back.",
		Example: "  cairn --demo skills history postgres-migrations",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			list, err := c.app.Changes().SkillHistory(cmd.Context(), args[0])
			if err == nil && len(list.Changes) == 0 {
				c.out.Notef("No change to this skill is on record.")
			}
			return c.printChanges(cmd.Context(), list, err)
		},
	}
}

func (c env) printChanges(ctx context.Context, list changes.List, err error) error {
	if err != nil {
		return err
	}
	return c.out.Text(list, func(w io.Writer) {
		secrets := c.app.Home().Secrets()
		for i, change := range list.Changes {
			if i > 0 {
				fmt.Fprintln(w)
			}
			fmt.Fprintf(w, "%s  %s  %s  (by %s)\n", change.ID, change.When("2006-01-02 15:04"), change.Summary, change.Who())
			if talk, err := c.app.Changes().Conversation(ctx, change, secrets); err == nil && talk.Deleted {
				fmt.Fprintf(w, "  in a conversation that has been deleted (%s)\n", oneLine(talk.Name))
			} else if err == nil && talk.Name != "" {
				fmt.Fprintf(w, "  in “%s” (%s)\n", oneLine(talk.Name), c.app.Sessions().ShortID(ctx, string(change.SessionID)))
				if talk.Said != "" {
					fmt.Fprintf(w, "  after: %s\n", textfmt.Shorten(oneLine(talk.Said), 200))
				}
			}
			c.writeChangeLines(w, change)
		}
	})
}

func (c env) writeChangeLines(w io.Writer, change changes.Change) {
	if change.Note != "" {
		fmt.Fprintln(w, " ", change.Note)
	}
	if change.Layer == changes.Memory {
		fmt.Fprint(w, prefixLines("-", change.Removed...), prefixLines("+", change.Added...))
	}
	if change.Pending != nil {
		fmt.Fprintf(w, "  `%s changes approve %s` lets it in.\n", c.app.Commands().Cairn, change.ID)
	}
	for _, file := range change.Files {
		fmt.Fprintf(w, "  %s:\n", file.Path)
		for _, line := range file.Lines {
			_, size := utf8.DecodeRuneInString(line)
			fmt.Fprintln(w, strings.TrimRight("  "+line[:size]+" "+line[size:], " "))
		}
	}
}
