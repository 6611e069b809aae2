package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/editor"
	"github.com/spf13/cobra"

	"cairn/store"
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
				return m.saved(m.inEditor(cmd.Context(), entry+"\n", func(text string) (memory.File, error) {
					return m.store().Replace(cmd.Context(), m.target, memory.Exactly(entry), text)
				}))
			}
			return m.saved(m.inEditor(cmd.Context(), file.Text(), func(text string) (memory.File, error) {
				return m.store().Rewrite(cmd.Context(), file, text)
			}))
		},
	}
}

// inEditor lets the person edit a copy of text, and hands the result to save. If anything fails
// after they have changed the copy, it is kept.
func (m *memoryGroup) inEditor(ctx context.Context, text string, save func(string) (memory.File, error)) (memory.File, error) {
	dir, err := os.MkdirTemp("", "cairn-draft-")
	if err != nil {
		return memory.File{}, err
	}
	path := filepath.Join(dir, m.target.Name())
	if err = os.WriteFile(path, []byte(text), 0o600); err == nil {
		err = m.runEditor(ctx, path)
	}
	draft, unread := store.ReadText(path)
	var file memory.File
	switch {
	case err != nil:
	case unread != nil:
		return memory.File{}, unread
	default:
		file, err = save(draft.Text)
	}
	if err != nil && unread == nil && draft.Text != text {
		failure := store.Explain(err)
		return memory.File{}, failure.Hintf("your draft is kept in %s; %s", path, failure.Hint)
	}
	os.RemoveAll(dir)
	return file, err
}

func (m *memoryGroup) runEditor(ctx context.Context, path string) error {
	// The editor package looks only at EDITOR, over which VISUAL has precedence by custom.
	if visual := strings.TrimSpace(os.Getenv("VISUAL")); visual != "" {
		if err := os.Setenv("EDITOR", visual); err != nil {
			return err
		}
	}
	// An interrupt is for the editor to handle: killing it would lose what was typed.
	cmd, err := editor.CommandContext(context.WithoutCancel(ctx), "cairn", path)
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = m.out.In, m.out.Out, m.out.Err
	if m.out.JSON {
		cmd.Stdout = m.out.Err
	}
	if err := cmd.Run(); err != nil {
		return store.Errorf(store.Unavailable, "the editor %s failed, so nothing was saved: %w", cmd.Args[0], err).
			Hintf("set VISUAL or EDITOR to an editor that waits, such as vim or 'code --wait'")
	}
	return nil
}
