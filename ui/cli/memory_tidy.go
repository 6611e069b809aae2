package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"cairn/skills"
	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/store/tidy"
)

// tidyResult is the result of tidy --apply: the proposals that were applied, and the file after them.
type tidyResult struct {
	tidy.Plan
	File memory.File `json:"file"`
}

func (m *memoryGroup) tidy() *cobra.Command {
	var free int
	var picks []string
	var model, apply bool
	cmd := &cobra.Command{
		Use:   "tidy",
		Short: "Propose how to make room, and apply what you pick",
		Long: `List word-for-word repeats, procedures that could move to a skill, the longest and dated entries, and the five most
alike pairs. Those last are yours to judge, with 'cairn memory remove' or 'replace', or with c in the Memory tab.
Nothing is written without --apply, which makes the picked changes as one write that undo takes back.
Unless you choose with --pick or --free, only entries that repeat another word for word are picked.`,
		Example: `  cairn memory tidy
  cairn memory tidy --free 300 --apply
  cairn memory tidy --pick duplicate,to_skill --apply`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			choose, err := proposalPicker(cmd, free, picks)
			if err == nil && apply {
				err = m.app.Home().Writable()
			}
			if err != nil {
				return err
			}
			plan, err := m.propose(cmd.Context(), model)
			if err != nil {
				return err
			}
			if plan, err = choose(plan); err != nil {
				return err
			}
			if apply {
				return m.applyPlan(cmd.Context(), plan, len(picks) > 0)
			}
			return m.showPlan(plan)
		},
	}
	cmd.Flags().IntVar(&free, "free", 0, "pick just enough to free `N` of the file's unit, the safest first")
	cmd.Flags().StringSliceVar(&picks, "pick", nil, "pick these `PROPOSALS`, by id or by kind")
	cmd.Flags().BoolVar(&model, "model", false, "also ask a model for merges and shorter wordings")
	cmd.Flags().BoolVar(&apply, "apply", false, "make the picked changes")
	return cmd
}

// proposalPicker checks the flags, before anything is sent to a model, and returns the function that picks the proposals they
// ask for.
func proposalPicker(cmd *cobra.Command, free int, picks []string) (func(tidy.Plan) (tidy.Plan, error), error) {
	freeing, picking := cmd.Flag("free").Changed, cmd.Flag("pick").Changed
	switch {
	case freeing && picking:
		return nil, store.Errorf(store.BadArguments, "--free and --pick each choose the proposals").Hintf("pass one of them")
	case freeing && free <= 0:
		return nil, store.Errorf(store.BadArguments, "--free %d asks for no room", free).Hintf("give a number above 0")
	}
	return func(plan tidy.Plan) (_ tidy.Plan, err error) {
		switch {
		case freeing:
			plan = plan.Free(free).Picks()
			if plan.Saves < free {
				plan.Warnings = append(plan.Warnings, fmt.Sprintf("only %d of the %d %s can be freed this way", plan.Saves, free, plan.Unit))
			}
		case picking:
			plan, err = plan.Pick(picks)
			plan = plan.Picks()
		}
		return plan, err
	}, nil
}

func (m *memoryGroup) propose(ctx context.Context, withModel bool) (tidy.Plan, error) {
	file, err := m.app.Memory().Read(m.target) // with findings, which decide what may be proposed
	if err != nil {
		return tidy.Plan{}, err
	}
	m.out.Warn(file.Warnings...)
	plan, err := tidy.Propose(ctx, m.store(), file, skills.Shelf(m.app.Home()), time.Now())
	if err != nil || !withModel || len(file.Entries) == 0 {
		return plan, err
	}
	llm, err := m.announceModel(ctx, "the entries of "+plan.File)
	if err != nil {
		return tidy.Plan{}, err
	}
	return plan.Reword(ctx, llm)
}

func (m *memoryGroup) showPlan(plan tidy.Plan) error {
	if err := m.out.Text(plan, func(w io.Writer) {
		writeProposals(w, plan)
		m.writeCandidates(w, plan)
	}); err != nil {
		return err
	}
	switch {
	case len(plan.Proposals) == 0:
		m.out.Notef("Nothing to propose for %s, which is at %s %s. Choose with 'cairn memory remove WORDS', or c in the Memory tab.",
			plan.File, formatUsage(plan.Used, plan.Limit, plan.Unlimited), plan.Unit)
	case plan.PickedSaves == 0:
		m.out.Notef("Nothing is picked. To apply a proposal, pass --pick ID --apply.")
	default:
		m.out.Notef("The picks [x] free %s, leaving %s at %s. Pass --apply to make them, or choose with --pick ID,ID.",
			memory.Amount(plan.PickedSaves, plan.Unit), plan.File, formatUsage(plan.Used-plan.PickedSaves, plan.Limit, plan.Unlimited))
	}
	return nil
}

// applyPlan makes the picked changes. It asks first if a model wrote one, or if one that the user did not name adds a skill or
// loses detail.
func (m *memoryGroup) applyPlan(ctx context.Context, all tidy.Plan, named bool) error {
	plan := all.Picks()
	needsReview := func(p tidy.Proposal) bool { return p.ByModel() || !named && !p.Safe() }
	if !m.out.Yes && slices.ContainsFunc(plan.Proposals, needsReview) {
		var shown strings.Builder
		writeProposals(&shown, plan)
		m.out.Announcef("%s", strings.TrimSpace(shown.String()))
		if err := m.out.Confirm(ctx, "Make these changes, which write new text or may lose detail?"); err != nil {
			return err
		}
	}
	file, err := m.commitPlan(ctx, plan)
	if err != nil {
		return err
	}
	err = m.out.Text(tidyResult{plan, file}, func(w io.Writer) {
		writeProposals(w, plan)
		writeSized(w, remainingHeading, plan.Remaining)
		fmt.Fprintf(w, "%s. %s", file.Summary, usageSummary(file))
	})
	if left := len(all.Proposals) - len(plan.Proposals); left > 0 {
		m.out.Notef("Proposals that were not picked: %d. Run it without --apply to see them.", left)
	}
	if file.Changed {
		m.out.Notef("The agent sees this in its next session. 'cairn memory undo' takes it all back.")
	}
	return err
}

// commitPlan takes no lock for an empty plan, so that it creates nothing in a mistyped home.
func (m *memoryGroup) commitPlan(ctx context.Context, plan tidy.Plan) (memory.File, error) {
	cuts, err := plan.Cuts(ctx)
	if err != nil {
		return memory.File{}, err
	}
	if len(cuts) > 0 {
		return m.app.Memory().Tidy(ctx, plan.Target, cuts...)
	}
	file, err := m.app.Memory().Read(plan.Target)
	file.Summary = "Nothing is picked, so the file is unchanged"
	return file, err
}

const remainingHeading = "To free the rest, shorten or remove some of these:"

// writeCandidates lists the entries that only a person can judge.
func (m *memoryGroup) writeCandidates(w io.Writer, plan tidy.Plan) {
	if len(plan.Remaining) == 0 {
		writeSized(w, "The longest entries:", plan.Longest)
	}
	writeSized(w, "Entries that may be out of date:", plan.Dated)
	for _, pair := range plan.Pairs {
		where := ""
		if pair.BTarget != plan.Target {
			where = ", the second in " + m.store().Name(pair.BTarget)
		}
		fmt.Fprintf(w, "%.0f%% alike%s:\n%s%s\n", 100*pair.Score, where, prefixLines("a", pair.A), prefixLines("b", pair.B))
	}
	writeSized(w, remainingHeading, plan.Remaining)
}

func writeSized(w io.Writer, heading string, entries []tidy.Sized) {
	if len(entries) == 0 {
		return
	}
	fmt.Fprintln(w, heading)
	for _, entry := range entries {
		text := textfmt.OneLine(entry.Text)
		if entry.Why != "" {
			text += " (" + entry.Why + ")"
		}
		fmt.Fprintf(w, "%6d  %s\n", entry.Chars, text)
	}
	fmt.Fprintln(w)
}

func writeProposals(w io.Writer, plan tidy.Plan) {
	for _, p := range plan.Proposals {
		box, sign := "[ ]", "="
		if p.Picked {
			box = "[x]"
		}
		if p.Writes() {
			sign = "+"
		}
		fmt.Fprintf(w, "%s %s  %s, saves %d: %s\n", box, p.ID, p.Kind.Label(), p.Saves, p.Why)
		fmt.Fprint(w, prefixLines("-", p.Drops...), prefixLines(sign, p.Keep))
		if p.Skill != nil {
			fmt.Fprint(w, prefixLines("+", "in "+p.Skill.Path()))
		}
		if len(p.Lost) > 0 {
			fmt.Fprint(w, prefixLines("!", "loses "+strings.Join(p.Lost, ", ")))
		}
		if len(p.Invented) > 0 {
			fmt.Fprint(w, prefixLines("!", "brings in "+strings.Join(p.Invented, ", ")))
		}
		fmt.Fprintln(w)
	}
}
