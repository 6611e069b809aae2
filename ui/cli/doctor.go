package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/doctor"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

// checkup is the result of cairn doctor.
type checkup struct {
	Checks []store.Check `json:"checks"`
	Fixed  []string      `json:"fixed,omitzero"`
	Undo   string        `json:"undo,omitempty"` // the command that takes Fixed back
}

func doctorCommand(a *app.App, out *output.Printer, version string) *cobra.Command {
	var fix, undo bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the home, and say what to do about each fault",
		Long: "Check memory, skills, conversations, configuration and file modes, and say what to do about each fault.\n" +
			"The report holds no private text, so it can go into a bug report. The exit status is 1 if a check fails.",
		Example: "  cairn doctor\n  cairn doctor --fix\n  cairn doctor --undo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// The usual warnings quote paths and values. The checks report the same faults without them.
			out.TakeWarnings()
			out.Warnings = nil
			d := doctor.Doctor{Home: a.Home(), Sessions: a.Sessions(), Version: version, Commands: a.Commands()}
			if !undo {
				return examine(cmd.Context(), d, out, fix)
			}
			outcomes, err := d.Undo(cmd.Context())
			if err != nil {
				return err
			}
			return out.Result(map[string][]string{"undone": outcomes}, "%s", strings.Join(outcomes, "\n"))
		},
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "show the safe repairs, ask, and make them")
	cmd.Flags().BoolVar(&undo, "undo", false, "take back the last --fix")
	cmd.MarkFlagsMutuallyExclusive("fix", "undo")
	return cmd
}

func examine(ctx context.Context, d doctor.Doctor, out *output.Printer, fix bool) (err error) {
	var result checkup
	if fix {
		if result.Fixed, err = confirmAndFix(ctx, d, out); err != nil {
			return err
		}
	}
	progress, finish := out.Progress("Checking")
	result.Checks, err = d.Examine(ctx, progress)
	finish()
	if err != nil {
		return err
	}
	var closing string
	if len(result.Fixed) > 0 {
		result.Undo = d.Commands.Cairn + " doctor --undo"
		closing = "The repairs are made. `" + result.Undo + "` takes them back."
	}
	err = out.Styled(result, func() string { return d.Report(result.Checks, out.Theme(), out.Width()) + closing })
	if err == nil && slices.ContainsFunc(result.Checks, func(c store.Check) bool { return c.Status == store.StatusFail }) {
		return exitStatus(statusFailed)
	}
	return err
}

func confirmAndFix(ctx context.Context, d doctor.Doctor, out *output.Printer) ([]string, error) {
	repairs, err := d.Repairs(ctx)
	if err != nil {
		return nil, err
	}
	if len(repairs) == 0 {
		out.Notef("There is nothing that cairn can safely repair.\n")
		return []string{}, nil
	}
	if !out.JSON || !out.Yes {
		out.Announcef("Repairs:\n  • %s\n", strings.Join(repairs, "\n  • "))
	}
	if !d.Home.ReadOnly { // Fix refuses that without a question
		if err := out.Confirm(ctx, "Make these repairs?"); err != nil {
			return nil, err
		}
	}
	return d.Fix(ctx, repairs)
}
