package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/doctor"
	doctorpage "cairn/views/pages/doctor"
)

// doctorResult is the result of cairn doctor.
type doctorResult struct {
	Checks []store.Check `json:"checks"`
	Fixed  []string      `json:"fixed,omitzero"`
	Undo   string        `json:"undo,omitempty"` // the command that takes Fixed back
}

func (c env) doctorCommand(version string) *cobra.Command {
	var fix, keep, undo bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the home, and say what to do about each fault",
		Long: "Check memory, skills, conversations, configuration and file modes, and say what to do about each fault.\n" +
			"The report holds no private text, so it can go into a bug report. The exit status is 1 if a check fails.",
		Example: "  cairn doctor\n  cairn doctor --fix\n  cairn doctor --undo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// The usual warnings quote paths and values. The checks report the same faults without them.
			c.out.TakeWarnings()
			c.out.Warnings = nil
			d := c.app.Doctor()
			if d.KeepTranscripts = keep; !undo {
				return c.runChecks(cmd.Context(), d, version, fix || keep)
			}
			outcomes, err := d.Undo(cmd.Context())
			if err != nil {
				return err
			}
			return c.out.Result(map[string][]string{"undone": outcomes}, "%s", strings.Join(outcomes, "\n"))
		},
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "show the safe repairs, ask, and make them")
	cmd.Flags().BoolVar(&undo, "undo", false, "take back the last --fix")
	cmd.Flags().BoolVar(&keep, "keep-transcripts", false, "set Claude Code to keep its transcripts for ten years, after asking")
	cmd.MarkFlagsMutuallyExclusive("fix", "keep-transcripts", "undo")
	return cmd
}

func (c env) runChecks(ctx context.Context, d doctor.Doctor, version string, fix bool) (err error) {
	var result doctorResult
	if fix {
		if result.Fixed, err = c.confirmAndFix(ctx, d); err != nil {
			return err
		}
	}
	d.KeepTranscripts = false
	result.Checks, err = d.Examine(ctx, c.out.Progress("Checking"))
	if err != nil {
		return err
	}
	var closing string
	if len(result.Fixed) > 0 {
		result.Undo = d.Commands.Cairn + " doctor --undo"
		closing = "The repairs are made. `" + result.Undo + "` takes them back."
	}
	err = c.out.Styled(result, func() string {
		return doctorpage.Report(d, version, result.Checks, c.out.Theme(), c.out.Width()) + closing
	})
	if err == nil && slices.ContainsFunc(result.Checks, func(c store.Check) bool { return c.Status == store.StatusFail }) {
		return exitStatus(statusFailed)
	}
	return err
}

func (c env) confirmAndFix(ctx context.Context, d doctor.Doctor) ([]string, error) {
	repairs, err := d.Repairs(ctx)
	if err != nil {
		return nil, err
	}
	if len(repairs) == 0 && d.KeepTranscripts {
		return nil, store.Errorf(store.Unsupported, "%s has no setting for keeping transcripts that cairn can change", d.Home.Agent.Name()).
			Hintf("`cairn doctor` says whether it deletes any, and which file decides")
	} else if len(repairs) == 0 {
		c.out.Notef("There is nothing that cairn can safely repair.\n")
		return []string{}, nil
	}
	if !c.out.JSON || !c.out.Yes {
		c.out.Announcef("Repairs:\n  • %s\n", strings.Join(repairs, "\n  • "))
	}
	if !d.Home.ReadOnly { // Fix refuses that without a question
		if err := c.out.Confirm(ctx, "Make these repairs?"); err != nil {
			return nil, err
		}
	}
	return d.Fix(ctx, repairs)
}
