package cli

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"cairn/store"
	"cairn/store/memory"
	"cairn/ui/internal/app"
)

// targetFlag is a flag that names a memory file. Which files there are depends on the home,
// which is not open when flags are parsed, so [checkTargets] validates it afterwards.
type targetFlag struct {
	target *memory.Target
	notes  []memory.Target // the free-text files that it takes too
	typed  string
}

func (f *targetFlag) String() string { return string(*f.target) }

func (f *targetFlag) Type() string { return "target" }

func (f *targetFlag) Set(text string) error {
	*f.target, f.typed = memory.ParseTarget(text), text
	return nil
}

func (f *targetFlag) words(targets ...memory.Target) (words []string) {
	for _, target := range slices.Concat(targets, f.notes) {
		words = append(words, string(target))
	}
	return words
}

// addTargetFlag defines a targetFlag. Help and completion need no home, so they show the usual targets.
func addTargetFlag(cmd *cobra.Command, flags *pflag.FlagSet, name, usage string, flag *targetFlag) {
	flags.Var(flag, name, usage)
	completeFlag(cmd, name, flag.words(memory.Notes, memory.Profile)...)
}

// withNotes lets the --target of cmd name the identity, the daily logs and more.
func (m *memoryGroup) withNotes(cmd *cobra.Command, more ...memory.Target) *cobra.Command {
	flag := &targetFlag{target: &m.target, notes: append([]memory.Target{memory.Identity, memory.Daily}, more...)}
	addTargetFlag(cmd, cmd.Flags(), "target", "use `FILE`: "+strings.Join(flag.words(memory.Notes, memory.Profile), ", "), flag)
	return cmd
}

// checkTargets validates the target flags of cmd against the open home. One that was not given gets the agent's first file.
func checkTargets(cmd *cobra.Command, a *app.App) (err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		f, ok := flag.Value.(*targetFlag)
		if !ok {
			return
		}
		targets := a.Memory().Targets()
		switch words := f.words(targets...); {
		case !flag.Changed:
			*f.target = targets[0]
		case !slices.Contains(words, f.String()):
			choices := english.WordSeries(words, "or")
			if len(f.notes) > 0 {
				choices = "one of " + strings.Join(words, ", ")
			}
			err = store.Errorf(store.BadArguments, "--%s cannot be %q: %[2]q is not a memory target", flag.Name, f.typed).Hintf("use %s", choices)
		}
	})
	return err
}
