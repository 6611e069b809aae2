package cli

import (
	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/memory"
	"cairn/views/external"
)

func (m *memoryGroup) edit() *cobra.Command {
	return &cobra.Command{
		Use:   "edit [ENTRY]",
		Short: "Edit a file, or the entry that holds ENTRY, in $VISUAL or $EDITOR",
		Long: `Edit a private copy, in which a line that holds only § separates entries. What the agent writes
meanwhile is kept. If the result cannot be saved, the copy stays and the error says where.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := m.app.Home().Writable(); err != nil {
				return err
			}
			file, entry, err := m.find(args)
			if err != nil {
				return err
			}
			if entry != "" {
				return m.saved(m.inEditor(entry+"\n", func(text string) (memory.File, error) {
					return m.store().Replace(cmd.Context(), m.target, memory.Exactly(entry), text)
				}))
			}
			return m.saved(m.inEditor(file.Text(), func(text string) (memory.File, error) {
				return m.store().Rewrite(cmd.Context(), file, text)
			}))
		},
	}
}

// inEditor lets the person edit a copy of text, and hands the result to save. If anything fails
// after they have changed the copy, it is kept.
func (m *memoryGroup) inEditor(text string, save func(string) (memory.File, error)) (memory.File, error) {
	draft, err := external.NewCopy(m.target.Name(), text)
	if err != nil {
		return memory.File{}, err
	}
	var file memory.File
	edited, err := draft.Result(m.runEditor(draft))
	if err == nil {
		file, err = save(edited)
	}
	if left, _ := store.ReadText(draft.Path); err != nil && left.Text != text {
		failure := store.Explain(err)
		return memory.File{}, failure.Hintf("your draft is kept in %s; %s", draft.Path, failure.Hint)
	}
	draft.Remove()
	return file, err
}

func (m *memoryGroup) runEditor(draft external.Copy) error {
	cmd, err := draft.Editor()
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = m.out.In, m.out.Out, m.out.Err
	if m.out.JSON {
		cmd.Stdout = m.out.Err
	}
	return cmd.Run()
}
