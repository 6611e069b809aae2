package cli

import (
	"github.com/spf13/cobra"

	"cairn/store/memory"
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
				return m.saved(editCopy(m.out, m.target.Name(), entry+"\n", func(text string) (memory.File, error) {
					return m.store().Replace(cmd.Context(), m.target, memory.Exactly(entry), text)
				}))
			}
			return m.saved(editCopy(m.out, m.target.Name(), file.Text(), func(text string) (memory.File, error) {
				return m.store().Rewrite(cmd.Context(), file, text)
			}))
		},
	}
}
