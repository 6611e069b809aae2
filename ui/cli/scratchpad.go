package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"cairn/store/memory"
)

// scratchpadGroup holds the scratchpad commands.
type scratchpadGroup struct{ env }

func (c env) scratchpadCommand() *cobra.Command {
	s := scratchpadGroup{env: c}
	return group("scratchpad", "Keep a checklist of the work in hand",
		s.list(), s.add(),
		s.mark("done", "Tick the first open item that holds TEXT", true),
		s.mark("undo", "Reopen the first ticked item that holds TEXT", false),
		s.clearDone())
}

func (s scratchpadGroup) list() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Show the items",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			list, err := s.app.Memory().Scratchpad()
			if err != nil {
				return err
			}
			if len(list.Items) == 0 {
				s.out.Notef("The scratchpad is empty; 'cairn scratchpad add TEXT' adds an item.")
			}
			return s.out.Text(list, func(w io.Writer) { writeChecklist(w, list) })
		},
	}
}

func writeChecklist(w io.Writer, list memory.Checklist) {
	for _, item := range list.Items {
		box := "[ ]"
		if item.Done {
			box = "[x]"
		}
		fmt.Fprintln(w, "-", box, item.Text)
	}
	fmt.Fprintln(w, itemCounts(list))
}

func itemCounts(list memory.Checklist) string {
	open := len(list.Open())
	return fmt.Sprintf("(%d open, %d done)", open, len(list.Items)-open)
}

func (s scratchpadGroup) printSaved(list memory.Checklist, err error) error {
	if err != nil {
		return err
	}
	return s.out.Result(list, "%s %s", list.Summary, itemCounts(list))
}

func (s scratchpadGroup) add() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "add TEXT",
		Short:   "Add an item",
		Example: `  cairn scratchpad add "Check failing docs build"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			mem := s.app.Memory()
			if force {
				mem = mem.Force()
			}
			return s.printSaved(mem.AddItem(cmd.Context(), strings.Join(args, " ")))
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "store text that the guard refuses")
	return cmd
}

func (s scratchpadGroup) mark(name, short string, done bool) *cobra.Command {
	return &cobra.Command{
		Use:     name + " TEXT",
		Short:   short,
		Example: "  cairn scratchpad " + name + ` "docs build"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.printSaved(s.app.Memory().MarkItem(cmd.Context(), strings.Join(args, " "), done))
		},
	}
}

func (s scratchpadGroup) clearDone() *cobra.Command {
	return &cobra.Command{
		Use:     "clear_done",
		Aliases: []string{"clear-done"},
		Short:   "Remove the ticked items; 'cairn memory undo' brings them back",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return s.printSaved(s.app.Memory().ClearDone(cmd.Context()))
		},
	}
}
