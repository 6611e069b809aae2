package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/history"
	"cairn/store/human"
	"cairn/store/sessions/prune"
	"cairn/store/sessions/trash"
	"cairn/themes"
)

// remover previews, confirms and runs a removal, for delete and prune.
type remover struct {
	env

	dryRun    bool
	permanent bool
	auto      bool // follow config.yaml, without asking
	archive   string
}

func (c env) sessionsDelete() *cobra.Command {
	r := remover{env: c}
	var deletion prune.DeleteOptions
	cmd := &cobra.Command{
		Use:   "delete ID",
		Short: "Delete a conversation",
		Long: "Move a conversation to the trash: every segment that compression made of it, and the sessions of\n" +
			"its subagents. Its branches stay. The start of an id is enough, if it is unique.",
		Example: "  cairn sessions delete 20250305_091523\n  cairn sessions delete 20250305_091523 --permanent --yes",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			deletion.ID, deletion.Permanent = args[0], r.permanent
			plan, err := prune.PlanDelete(cmd.Context(), c.app.Sessions(), deletion)
			if err != nil {
				return err
			}
			return r.run(cmd, plan)
		},
	}
	cmd.Flags().BoolVar(&deletion.Segment, "segment", false, "delete only this segment of a compressed conversation")
	cmd.Flags().BoolVar(&deletion.Force, "force", false, "delete it even if an agent seems to be using it")
	r.defineFlags(cmd)
	return cmd
}

func (c env) sessionsPrune() *cobra.Command {
	r := remover{env: c}
	var pruning prune.Options
	days := float64(prune.RetentionDays)
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete conversations that have not been used for a long time",
		Long: "Move old conversations to the trash, after a preview. Age counts from the last activity. Active,\n" +
			"pinned and archived sessions are spared, and so is every segment of a conversation that stays.",
		Example: "  cairn sessions prune --dry-run\n  cairn sessions prune --older-than 30 --source cron --archive cron.jsonl",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			plan, err := r.planPrune(cmd, pruning, days)
			if err != nil {
				return err
			}
			return r.run(cmd, plan)
		},
	}
	flags := cmd.Flags()
	flags.Var(daysValue{&days}, "older-than", "take what has not been used for `DAYS`, or an age such as 2w")
	flags.Func("before", "take what was last used before `TIME`: a date, a time or an age such as 6mo", setTime(&pruning.Before, human.Cutoff))
	flags.StringSliceVar(&pruning.Sources, "source", nil, "only conversations from `SOURCE`, such as cli or cron; repeat it for several")
	flags.BoolVar(&pruning.Unended, "unended", false, "also take old sessions that never ended, as after a crash")
	flags.BoolVar(&r.auto, "auto", false, "follow the sessions.* settings of config.yaml, without asking")
	r.defineFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("older-than", "before", "auto")
	for _, flag := range []string{"source", "unended", "permanent"} {
		cmd.MarkFlagsMutuallyExclusive(flag, "auto")
	}
	return cmd
}

func (r *remover) defineFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.archive, "archive", "", "first export what goes to a new `FILE`, and verify it")
	cmd.Flags().BoolVar(&r.permanent, "permanent", false, "erase the text from the home, and keep nothing in the trash")
	cmd.Flags().BoolVar(&r.dryRun, "dry-run", false, "show the preview, and change nothing")
}

func (r *remover) planPrune(cmd *cobra.Command, p prune.Options, days float64) (plan prune.Removal, err error) {
	if r.auto {
		return prune.PlanAuto(cmd.Context(), r.app.Sessions(), time.Time{})
	}
	if cmd.Flags().Changed("source") && len(p.Sources) == 0 { // an unset variable must not widen a prune
		return plan, store.Errorf(store.BadArguments, "--source is empty").Hintf("name a source, or leave the flag out")
	}
	if !cmd.Flags().Changed("before") {
		if !cmd.Flags().Changed("older-than") {
			if days, err = prune.DefaultDays(r.app.Sessions()); err != nil {
				return plan, err
			}
		}
		if p.Before, err = prune.DaysAgo(days, time.Now()); err != nil {
			return plan, err
		}
	}
	p.Permanent = r.permanent
	return prune.Plan(cmd.Context(), r.app.Sessions(), p)
}

func (r *remover) run(cmd *cobra.Command, plan prune.Removal) error {
	if cmd.Flags().Changed("archive") && (r.archive == "" || r.archive == "-") {
		return store.Errorf(store.BadArguments, "--archive needs a file that can be read back").Hintf("name one, such as old.jsonl")
	}
	origins := history.New(r.app.Memory(), r.app.Sessions())
	plan = origins.Preview(cmd.Context(), plan)
	if r.dryRun {
		return r.out.Text(plan, func(w io.Writer) { r.writeRemovalPreview(w, plan) })
	}
	if err := r.confirm(cmd.Context(), plan); err != nil {
		return err
	}
	done, err := origins.Remove(cmd.Context(), plan, r.archive, r.out.Progress("Deleting"))
	if err != nil {
		return err
	}
	return r.out.Text(done, func(w io.Writer) { r.writeRemoved(w, done) })
}

func (r *remover) confirm(ctx context.Context, plan prune.Removal) error {
	if len(plan.Deleted) == 0 || r.auto {
		return nil
	}
	if err := prune.CanRemove(r.app.Sessions(), plan); err != nil {
		return err
	}
	var preview strings.Builder
	r.writeRemovalPreview(&preview, plan)
	r.out.Notef("%s", preview.String())
	consequence := fmt.Sprintf("The trash keeps a copy for %d days.", trash.Days)
	if r.archive != "" {
		consequence = "A copy goes to " + r.archive + " first."
	} else if plan.Permanent {
		consequence = "This cannot be undone."
	}
	return r.out.Confirm(ctx, fmt.Sprintf("Delete %s? %s", plan.Totals(), consequence))
}

func (r *remover) writeRemovalPreview(w io.Writer, plan prune.Removal) {
	if len(plan.Deleted) == 0 {
		r.writeRemoved(w, plan)
		return
	}
	if !plan.Before.IsZero() {
		fmt.Fprintf(w, "Last used before %s.\n", plan.Cutoff())
	}
	fmt.Fprintf(w, "To delete: %s.\n", plan.Totals())
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, s := range plan.Sessions {
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n",
			themes.Line(s.ShortID), localMinute(s.LastActive), english.Plural(s.Messages, "message", ""), themes.Line(s.Name))
	}
	_ = table.Flush() // the printer reports a failed write
	for _, remark := range plan.Remarks() {
		fmt.Fprintln(w, remark)
	}
	writeSpared(w, plan)
}

func (r *remover) writeRemoved(w io.Writer, done prune.Removal) {
	switch {
	case len(done.Deleted) > 0:
		fmt.Fprintf(w, "%s.\n", done.Outcome())
	case done.Skipped != "" || !done.Before.IsZero():
		fmt.Fprintf(w, "Nothing to prune: %s.\n", cmp.Or(done.Skipped, "no conversation from before "+done.Cutoff()+" can go"))
	default:
		fmt.Fprintln(w, "It has already been deleted.")
	}
	if len(done.Deleted) > 0 && !done.Permanent {
		fmt.Fprintln(w, r.out.NextStep("To bring a conversation back: `cairn sessions restore ID`."))
	}
	if done.Archive != "" {
		fmt.Fprintf(w, "The archive is %s; %s brings it back.\n", done.Archive, r.out.NextStep("`cairn sessions import`"))
	}
	if done.Vacuumed {
		fmt.Fprintln(w, "The space was given back to the disk.")
	} else if len(done.Deleted) > 0 && !done.Before.IsZero() && !done.Permanent {
		fmt.Fprintln(w, r.out.NextStep("To give the space back to the disk, run `cairn sessions shrink`."))
	}
	writeSpared(w, done)
}

func writeSpared(w io.Writer, r prune.Removal) {
	if len(r.Spared) == 0 {
		return
	}
	fmt.Fprintf(w, "Spared: %s.\n", english.Plural(len(r.Spared), "session", ""))
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, s := range r.Spared {
		fmt.Fprintf(table, "  %s\t%s\t%s\n", themes.Line(s.ShortID), s.Reason.Words(), themes.Line(s.Name))
	}
	_ = table.Flush() // the printer reports a failed write
	if r.Unended() > 0 {
		fmt.Fprintln(w, "To prune those that never ended, add --unended.")
	}
}

func (c env) sessionsTrash() *cobra.Command {
	var empty bool
	cmd := &cobra.Command{
		Use:   "trash",
		Short: "List deleted conversations that can be restored",
		Long: fmt.Sprintf("List the conversations that delete and prune moved to the trash. Each is kept for %d days.\n"+
			"--empty deletes them all for good.", trash.Days),
		Example: "  cairn sessions trash\n  cairn sessions trash --empty",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			contents, err := trash.List(cmd.Context(), c.app.Sessions(), time.Now())
			if err != nil {
				return err
			}
			if !empty {
				return c.out.Text(contents, func(w io.Writer) { c.writeTrash(w, contents) })
			}
			what := english.Plural(len(contents.Conversations()), "conversation", "")
			if err := c.app.Home().Writable(); err != nil {
				return err
			}
			if contents.Bytes > 0 {
				if err := c.out.Confirm(cmd.Context(), "Empty the trash, and delete "+what+" for good?"); err != nil {
					return err
				}
			}
			done, err := history.New(c.app.Memory(), c.app.Sessions()).EmptyTrash(cmd.Context(), c.out.Progress("Emptying the trash"))
			if err != nil {
				return err
			}
			return c.out.Result(done, "Deleted %s for good. The trash is empty.", what)
		},
	}
	cmd.Flags().BoolVar(&empty, "empty", false, "delete everything in the trash for good")
	return cmd
}

func (c env) writeTrash(w io.Writer, contents trash.Contents) {
	conversations := contents.Conversations()
	if len(conversations) == 0 {
		fmt.Fprintln(w, "The trash is empty.")
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tDELETED\tKEPT UNTIL\tMESSAGES\tTITLE")
	for _, c := range conversations {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", themes.Line(c.ID), c.DeletedAt.Local().Format("2006-01-02 15:04"),
			c.ExpiresAt.Local().Format(time.DateOnly), c.Messages, themes.Line(c.Name))
	}
	_ = table.Flush() // the printer reports a failed write
	fmt.Fprintf(w, "\n%s, %s. %s brings one back.\n",
		english.Plural(len(conversations), "conversation", ""), diskSize(contents.Bytes),
		c.out.NextStep("`cairn sessions restore ID`"))
}

func (c env) sessionsRestore() *cobra.Command {
	return &cobra.Command{
		Use:   "restore ID...",
		Short: "Bring deleted conversations back from the trash",
		Long: "Bring conversations back from the trash, exactly as they were, with their segments and subagents.\n" +
			"The start of an id is enough, if it is unique. A session that is in the store is never replaced.",
		Example: "  cairn sessions restore 20250305_091523",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			done, err := trash.Restore(cmd.Context(), c.app.Sessions(), args, c.out.Progress("Restoring"))
			if err != nil {
				return err
			}
			return c.out.Result(done, "Restored %s.", sessionsAndMessages(len(done.Restored), done.Messages))
		},
	}
}
