package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/memory"
)

// maxCall bounds what apply reads. A call that could fit any real budget is far smaller.
const maxCall = 8 << 20

// printSaved presents the outcome of an edit.
func (m *memoryGroup) printSaved(file memory.File, err error) error {
	if err != nil {
		return err
	}
	if err := m.out.Result(file, "%s. %s", file.Summary, usageSummary(file)); err != nil {
		return err
	}
	if file.Target.IsNote() {
		return nil
	}
	m.noteHidden(file)
	if file.Changed && file.Percent(file.Used) >= memory.NearlyFull {
		full := "It is nearly full"
		if file.Cut {
			full = "It is too long"
		}
		m.out.Notef("%s; 'cairn memory tidy --target %s' proposes how to make room.", full, store.ShellQuote(string(file.Target)))
	}
	switch {
	case !file.Changed:
	case !file.Markdown():
		m.out.Notef("The agent sees this in its next session; one that is running or resumed keeps its snapshot.")
	case file.InGit:
		m.out.Notef("%s is kept in git, so this shows as a change to commit.", file.Name())
	case file.Shortfall() == "":
		m.out.Notef("The agent sees this in its next session.")
	}
	return nil
}

func (m *memoryGroup) add() *cobra.Command {
	return m.withType(&cobra.Command{
		Use:     "add TEXT",
		Short:   "Add an entry",
		Example: `  cairn memory add --target user "Prefers short answers"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return m.appendText(cmd.Context(), args[0], false)
		},
	})
}

// withType gives a command that adds an entry the flag for its type.
func (m *memoryGroup) withType(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&m.kind, "type", "", "in a Sero home, give the entry this `TYPE`, such as decision or lesson")
	return m.withDetails(cmd)
}

// withDetails gives a command that writes an entry the flags for [memory.Details].
func (m *memoryGroup) withDetails(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&m.details.Delivery, "delivery", "", "in an entry store, load it `WHEN`: pinned, on-match or unsorted")
	cmd.Flags().StringVar(&m.details.Terms, "terms", "", "in an entry store, recall it by these `WORDS`, between commas")
	cmd.Flags().StringVar(&m.details.Behaviour, "behaviour", "", "in an entry store, end it with `TEXT` on what the agent should do")
	return cmd
}

func (m *memoryGroup) patch() *cobra.Command {
	return &cobra.Command{
		Use:     "patch OLD NEW",
		Short:   "Change a few words inside an entry",
		Long:    "Put NEW in the place of the words OLD, and keep the rest of their entry. OLD must occur once, in one entry.",
		Example: `  cairn memory patch "port 5433" "port 5434"`,
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return m.printSaved(m.store().Patch(cmd.Context(), m.target, args[0], args[1]))
		},
	}
}

func (m *memoryGroup) replace() *cobra.Command {
	return &cobra.Command{
		Use:     "replace OLD NEW",
		Short:   "Put NEW in the place of the whole entry that holds OLD",
		Example: `  cairn memory replace "port 5433" "Tests use Postgres on port 5434"`,
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			old := memory.Containing(args[0])
			if _, entry, err := m.find(m.target, args); err == nil && m.canAsk() && memory.DropsMost(entry, args[0], args[1]) {
				question := "This replaces the whole entry:\n" + prefixLines("-", entry) + prefixLines("+", args[1:]...) +
					"`memory patch` changes only the words. Go ahead?"
				if err := m.out.Confirm(cmd.Context(), question); err != nil {
					return err
				}
				old = memory.Exactly(entry)
			}
			return m.printSaved(m.store().Replace(cmd.Context(), m.target, old, args[1]))
		},
	}
}

func (m *memoryGroup) remove() *cobra.Command {
	return &cobra.Command{
		Use:     "remove OLD",
		Short:   "Remove the whole entry that holds OLD",
		Example: `  cairn memory remove "port 5433"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, entry, _ := m.find(m.target, args) // the removal reports a failure
			if err := m.printSaved(m.store().Remove(cmd.Context(), m.target, memory.Containing(args[0]))); err != nil {
				return err
			}
			return m.offerPurge(cmd.Context(), entry)
		},
	}
}

func (m *memoryGroup) move() *cobra.Command {
	var to memory.Target
	cmd := &cobra.Command{
		Use:     "move OLD --to TARGET",
		Short:   "Move the entry that holds OLD to another file",
		Example: `  cairn memory move "port 5433" --to user`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			from := m.store().Default()
			if from == to {
				from = m.store().Next(to)
			}
			if named := m.namedTargets(cmd); named != nil {
				from = named[0]
			}
			return m.printSaved(m.store().Move(cmd.Context(), from, memory.Containing(args[0]), to))
		},
	}
	addTargetFlag(cmd, cmd.Flags(), "to", "move it to `TARGET`, a target or a path from 'memory list'", &targetFlag{target: &to})
	_ = cmd.MarkFlagRequired("to") // fails only for a missing flag
	return cmd
}

func (m *memoryGroup) apply() *cobra.Command {
	return &cobra.Command{
		Use:     "apply FILE|-",
		Short:   "Perform a call of the memory tool, given as JSON",
		Long:    "Perform a call of the MCP tool memory: one action, or a batch of operations that succeeds or fails as a whole.",
		Example: `  echo '{"operations":[{"action":"remove","old_text":"5433"},{"action":"add","content":"Port is 5434"}]}' | cairn memory apply -`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			call, err := m.readCall(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return m.printSaved(m.store().Apply(cmd.Context(), m.target, call))
		},
	}
}

func (m *memoryGroup) readCall(ctx context.Context, path string) ([]byte, error) {
	if path == "-" {
		return readAtMost(m.out.Input(ctx), maxCall, "the call")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAtMost(file, maxCall, "the call")
}

func (m *memoryGroup) undo() *cobra.Command {
	return clientFlag(&cobra.Command{
		Use:   "undo",
		Short: "Take back your last change",
		Long: `Take back your last change made through cairn, or the last to --target. What the agent has written since is kept.
An MCP client's write is taken back with --client, or if you have made no change.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := m.store().TakeBack(cmd.Context(), undoStep(cmd, store.UndoDefault), m.namedTargets(cmd)...)
			return m.printWithHistory(cmd.Context(), file, err)
		},
	})
}

func (m *memoryGroup) redo() *cobra.Command {
	return &cobra.Command{
		Use:   "redo",
		Short: "Make the last undone change again",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := m.store().Redo(cmd.Context(), m.namedTargets(cmd)...)
			return m.printWithHistory(cmd.Context(), file, err)
		},
	}
}

func (m *memoryGroup) repair() *cobra.Command {
	return &cobra.Command{
		Use:   "repair [ENTRY]",
		Short: "Mend a file or an entry that Hermes misreads",
		Long: `Rewrite one of Hermes's hand-edited files as plain UTF-8 with regular separators, holding the entries that read shows.
With ENTRY, remove from the entry that holds it the invisible characters for which Hermes hides it.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return m.printSaved(m.store().Repair(cmd.Context(), m.target))
			}
			_, entry, err := m.find(m.target, args)
			if err != nil {
				return err
			}
			return m.printSaved(m.store().Replace(cmd.Context(), m.target, memory.Exactly(entry), memory.Reveal(entry)))
		},
	}
}

func (m *memoryGroup) split() *cobra.Command {
	return &cobra.Command{
		Use:   "split [ENTRY]",
		Short: "Split a hand-written list into entries that Hermes can tell apart",
		Long:  "Show how a file written without § lines, or the entry that holds ENTRY, would be split, and ask before doing it.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, entry, err := m.find(m.target, args)
			if err != nil {
				return err
			}
			if entry == "" {
				entry = file.Unsplit()
			}
			parts := memory.Split(entry)
			if len(parts) < 2 {
				return m.out.Result(file, "There is nothing to split.")
			}
			m.out.Notef("%s", strings.Join(parts, "\n§\n"))
			if err := m.out.Confirm(cmd.Context(), fmt.Sprintf("Save these %d entries in the place of one?", len(parts))); err != nil {
				return err
			}
			return m.printSaved(m.store().Split(cmd.Context(), m.target, memory.Exactly(entry)))
		},
	}
}

// find reads target and, if there is an argument, the entry that holds it.
func (m *memoryGroup) find(target memory.Target, args []string) (file memory.File, entry string, err error) {
	file, err = m.store().Read(target)
	if err == nil && len(args) > 0 {
		entry, err = file.Find(memory.Containing(args[0]))
	}
	return file, entry, err
}

func (m *memoryGroup) edit() *cobra.Command {
	return &cobra.Command{
		Use:   "edit [ENTRY]",
		Short: "Edit a file, or the entry that holds ENTRY, in $VISUAL or $EDITOR",
		Long: `Edit a private copy. A Markdown file is shown as it stands; in any other, a line that holds only § separates
entries. What the agent writes meanwhile is kept. If the result cannot be saved, the copy stays and the error says where.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := m.app.Home().Writable(); err != nil {
				return err
			}
			file, entry, err := m.find(m.target, args)
			if err != nil {
				return err
			}
			if entry != "" {
				return m.printSaved(editCopy(m.out, m.target.Name(), entry+"\n", func(text string) (memory.File, error) {
					return m.store().Replace(cmd.Context(), m.target, memory.Exactly(entry), text)
				}))
			}
			return m.printSaved(editCopy(m.out, m.target.Name(), file.Text(), func(text string) (memory.File, error) {
				return m.store().Rewrite(cmd.Context(), file, text)
			}))
		},
	}
}

// withListItems keeps an entry that is typed as a list item, "- like this", from being taken for a flag. It puts a space before
// it, which these commands trim.
func (r *root) withListItems(args []string) []string {
	cmd, _, _ := r.cmd.Find(args)
	if !cmd.HasParent() || cmd.Parent().Name() != "memory" || !slices.Contains([]string{"add", "replace", "remove", "move"}, cmd.Name()) {
		return args
	}
	for i, arg := range args {
		if strings.HasPrefix(arg, "- ") {
			args[i] = " " + arg
		}
	}
	return args
}
