package cli

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"cairn/store"
	"cairn/store/human"
	"cairn/store/memory"
	"cairn/ui/internal/app"
)

// useDecimal makes every whole-number flag of cmd and its subcommands decimal. pflag reads them as Go
// source does, where 010 is 8.
func useDecimal(cmd *cobra.Command) {
	wrap := func(flag *pflag.Flag) {
		switch flag.Value.Type() {
		case "int", "int32", "int64", "uint", "uint32", "uint64":
			flag.Value = decimalValue{flag.Value}
		}
	}
	cmd.Flags().VisitAll(wrap)
	cmd.PersistentFlags().VisitAll(wrap)
	for _, sub := range cmd.Commands() {
		useDecimal(sub)
	}
}

type decimalValue struct{ pflag.Value }

func (v decimalValue) Set(text string) error {
	n, err := human.Int(text)
	if err != nil {
		return err
	}
	return v.Value.Set(strconv.FormatInt(n, 10))
}

// daysValue is a flag's number of days, which may be given as an age such as 2w.
type daysValue struct{ days *float64 }

func (v daysValue) String() string { return strconv.FormatFloat(*v.days, 'f', -1, 64) }

func (v daysValue) Type() string { return "days" }

func (v daysValue) Set(text string) (err error) {
	*v.days, err = human.Days(text)
	return err
}

// setTime returns the setter of a flag that takes a moment.
func setTime(t *time.Time, parse func(string, time.Time) (time.Time, error)) func(string) error {
	return func(text string) (err error) {
		*t, err = parse(text, time.Now())
		return err
	}
}

// clientFlag gives an undo command the flag that [undoStep] reads.
func clientFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("client", false, "take back the last change that an MCP client made, not your own")
	return cmd
}

// undoStep returns step, unless --client was given.
func undoStep(cmd *cobra.Command, step store.Step) store.Step {
	if client, _ := cmd.Flags().GetBool("client"); client { // a command without the flag gives false
		return store.UndoClient
	}
	return step
}

// choice is a flag's value that must be one of a few words.
type choice struct {
	value *string
	words []string
}

// choiceFlag defines a flag that takes one of words, which the shell then completes. Its default
// is what value holds.
func choiceFlag(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	cmd.Flags().Var(choice{value, words}, name, usage)
	completeFlag(cmd, name, words...)
}

func (c choice) String() string { return *c.value }

func (c choice) Type() string { return strings.Join(c.words, "|") }

func (c choice) Set(word string) error {
	word = strings.ToLower(word)
	if !slices.Contains(c.words, word) {
		return store.Errorf(store.BadArguments, "there is no such choice").Hintf("choose one of %s", strings.Join(c.words, ", "))
	}
	*c.value = word
	return nil
}

// completeFlag has the shell complete a flag's value from words.
func completeFlag(cmd *cobra.Command, name string, words ...string) {
	// This fails only for a flag that is missing or already has completions.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

const targetUsage = "use `FILE`: a target or a path from 'memory list'"

// targetFlag is a flag that names a memory file. Which files there are depends on the home,
// which is not open when flags are parsed, so [checkTargets] validates it afterwards.
type targetFlag struct {
	target *memory.Target
	notes  []memory.Target // the free-text files that it takes too
	date   *string         // set from the path of a daily log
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
	flags.VarPF(flag, name, "", usage).DefValue = "" // the default depends on the agent and the command
	completeFlag(cmd, name, flag.words(memory.Notes, memory.Profile)...)
}

// withNotes lets the --target of cmd name the identity, the daily logs and more.
func (m *memoryGroup) withNotes(cmd *cobra.Command, more ...memory.Target) *cobra.Command {
	flag := &targetFlag{target: &m.target, date: &m.date, notes: append([]memory.Target{memory.Identity, memory.Daily}, more...)}
	addTargetFlag(cmd, cmd.Flags(), "target", targetUsage+"; for Hermes and Sero also "+strings.Join(flag.words(), ", "), flag)
	return cmd
}

// checkTargets resolves the target flags of cmd in the open home. One that was not given gets the default.
func checkTargets(cmd *cobra.Command, a *app.App) (err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		f, ok := flag.Value.(*targetFlag)
		if !ok {
			return
		}
		target, refusal := a.Memory().Resolve(f.typed, f.notes...)
		if flag.Changed && f.typed == "" {
			refusal = store.Errorf(store.BadArguments, "it is empty").Hintf("`cairn memory list` shows the targets")
		}
		if refusal != nil {
			e := store.Explain(refusal)
			err = store.Errorf(e.Code, "--%s cannot be %q: %w", flag.Name, f.typed, refusal).Hintf("%s", e.Hint)
		}
		if target == memory.Daily && memory.ParseTarget(f.typed) != target {
			*f.date = strings.TrimSuffix(filepath.Base(f.typed), ".md")
		}
		*f.target = target
	})
	return err
}
