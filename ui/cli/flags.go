package cli

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"cairn/store"
	"cairn/store/human"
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
