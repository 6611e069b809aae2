package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/themes"
)

func (m *memoryGroup) why() *cobra.Command {
	return &cobra.Command{
		Use:   "why TEXT",
		Short: "Show the conversation that wrote an entry, and its earlier versions",
		Long: "Show the conversation that wrote the entry holding TEXT, what you had just said, and the same for\n" +
			"each earlier version. Without --target, USER.md is tried if no entry of MEMORY.md holds TEXT.",
		Example: `  cairn --demo memory why "floating-point euros"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			target := m.target
			entry, err := m.entryContaining(target, args[0])
			for _, other := range m.store().Others(target) {
				if !store.Is(err, store.NoMatch) || m.namedTargets(cmd) != nil {
					break
				}
				if found, otherErr := m.entryContaining(other, args[0]); otherErr == nil || store.Is(otherErr, store.Ambiguous) {
					target, entry, err = other, found, otherErr
				}
			}
			if err != nil {
				return err
			}
			answer, err := history.Why(cmd.Context(), m.store(), m.app.Sessions(), target, entry)
			if err != nil {
				return err
			}
			return m.out.Text(answer, func(w io.Writer) { writeWhy(w, answer, m.store().Name(answer.Target)) })
		},
	}
}

func (m *memoryGroup) entryContaining(target memory.Target, text string) (string, error) {
	file, err := m.store().Read(target)
	if err != nil {
		return "", err
	}
	return file.Find(memory.Containing(text))
}

func writeWhy(w io.Writer, a history.Answer, file string) {
	field := func(label, text string) {
		if text != "" {
			fmt.Fprintf(w, "  %-9s %s\n", label, oneLine(text))
		}
	}
	showCommand := func(sessionID string, message int64) {
		field("read", fmt.Sprintf("cairn sessions show %s --around %d", sessionID, message))
	}
	fmt.Fprintf(w, "%s: %s\n", file, a.Entry)
	for i, o := range a.Versions {
		fmt.Fprintf(w, "\n%s, %s\n", o.Description(), localMinute(o.Time))
		field("in", o.Name)
		field("you said", o.Said)
		if o.Text != a.Entry {
			field("wrote", o.Text)
		}
		if i == len(a.Versions)-1 {
			field("replaced", o.Replaced)
		}
		field("note", o.Caveat())
		if o.SessionID != "" {
			showCommand(o.SessionID, o.MessageID)
		}
	}
	if len(a.Versions) == 0 {
		fmt.Fprintln(w, "\nNo record of its writing is left: it came from an editor, a background review or a deleted conversation.")
	}
	if a.FirstSeen != nil && !a.FirstSeen.Time.IsZero() {
		fmt.Fprintf(w, "\nIts first known version was there by %s.\n", localMinute(a.FirstSeen.Time))
	}
	for _, hit := range a.Mentions {
		fmt.Fprintf(w, "\nOnly a mention, %s\n", localMinute(hit.Time))
		field("in", hit.Title)
		field(hit.Role, hit.Snippet)
		showCommand(hit.SessionID, hit.MessageID)
	}
}

// oneLine puts text on one line, and cuts what may be pages of pasted text.
func oneLine(text string) string {
	const longest = 400
	line := []rune(textfmt.OneLine(themes.Line(text)))
	if len(line) > longest {
		line = append(line[:longest], '…')
	}
	return string(line)
}
