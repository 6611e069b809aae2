package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
)

// adoptBuiltins makes cobra's help and completion commands behave like the others: an unknown
// word is bad syntax, and the output is one object under --json.
func (r *root) adoptBuiltins() {
	var script strings.Builder
	r.cmd.SetOut(&script) // the completion commands keep the writer that they are made with
	r.cmd.InitDefaultCompletionCmd()
	r.cmd.SetOut(r.out.Out)
	r.cmd.InitDefaultHelpCmd()
	r.cmd.SetHelpFunc(r.help)

	for _, cmd := range r.cmd.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = r.checkTopic
		case "completion":
			cmd.Args, cmd.RunE = noSuchCommand, showHelp
			cmd.PersistentPostRunE = func(*cobra.Command, []string) error {
				if script.Len() == 0 { // no shell was named, and the help has been printed
					return nil
				}
				return r.out.Result(map[string]string{"script": script.String()}, "%s", &script)
			}
		}
	}
}

func (r *root) checkTopic(_ *cobra.Command, words []string) error {
	topic, rest, err := r.cmd.Find(words)
	if err != nil {
		return err
	}
	return noSuchCommand(topic, rest)
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// help prints a command's help as a result, so that it too is one object under --json.
func (r *root) help(cmd *cobra.Command, _ []string) {
	text := strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)) + "\n\n" + cmd.UsageString()
	_ = r.out.Result(map[string]string{"help": text}, "%s", text) // cobra has no use for the error
}
