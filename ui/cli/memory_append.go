package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sys/lazy"
	"cairn/store/tidy"
)

// literalBackslash finds a sign that the backslashes of a text are meant as typed: the start of a
// Windows path, one that is not followed by n, or one whose n may begin a name, as in src\new.
var literalBackslash = lazy.Regexp(`\b[A-Za-z]:\\|(?:^|[\s"'(])(?:\.\.?|~|%\w+%)\\|\\(?:[^n]|$)|\w\\n(?:[aeiou]|gi|pm|v[im])`)

func (m *memoryGroup) write() *cobra.Command {
	var content string
	mode := "append"
	cmd := &cobra.Command{
		Use:   "write --content TEXT",
		Short: "Append to a memory file, the identity or a daily log",
		Long: `Append TEXT, unless the file holds it already. If it looks like an update of an older entry, a terminal
offers to replace that entry; elsewhere there is only a warning. In the identity, "Label: value"
replaces the one line with that label. An overwrite asks first, and 'cairn memory undo' takes it back.`,
		Example: `  cairn memory write --content "Keep release notes short"
  cairn memory write --target identity --content "Style: direct"
  cairn memory write --target daily --content "Shipped 1.8"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := m.app.Home().Writable(); err != nil {
				return err
			}
			if m.store().Rules().EscapedNewlines && !literalBackslash().MatchString(content) {
				content = strings.ReplaceAll(content, `\n`, "\n")
			}
			if m.kind != "" && len(m.store().Spec(m.target).Types) == 0 {
				m.out.Warn("--type is ignored: only the entries of Sero's memory have a type")
			}
			if mode == "overwrite" {
				return m.overwrite(cmd.Context(), content)
			}
			return m.appendText(cmd.Context(), content, true)
		},
	}
	cmd.Flags().StringVar(&content, "content", "", "write `TEXT`")
	_ = cmd.MarkFlagRequired("content") // fails only for a missing flag
	choiceFlag(cmd, &mode, "mode", "`HOW` to write: append or overwrite", "append", "overwrite")
	return m.withType(m.withDate(cmd))
}

// canAsk reports whether a user is there to answer an optional question.
func (m *memoryGroup) canAsk() bool { return m.out.Interactive() && !m.out.JSON && !m.out.Yes }

// appendText adds text to the target. Only if update is set may it replace anything: the value of a
// label or, after asking, an entry that text outdates.
func (m *memoryGroup) appendText(ctx context.Context, text string, update bool) error {
	add, addIdentity := m.store().Add, m.store().AddIdentity
	if update {
		add, addIdentity = m.store().Write, m.store().AppendIdentity
	}
	if m.target == memory.Identity {
		return m.printSavedNote(addIdentity(ctx, text))
	}
	if m.target == memory.Daily {
		return m.printSavedNote(m.store().AppendDaily(ctx, m.date, text))
	}
	before, err := m.store().Read(m.target)
	if err != nil {
		return err
	}
	old := tidy.Outdated(before, text)
	if old != "" && update && m.canAsk() {
		question := fmt.Sprintf("This looks like an update of an older entry:\n%s%sReplace it? No keeps both.",
			prefixLines("-", old), prefixLines("+", text))
		switch err := m.out.Confirm(ctx, question); {
		case err == nil:
			return m.printSaved(m.store().Replace(ctx, m.target, memory.Exactly(old), text))
		case store.Is(err, store.Blocked):
			old = ""
		case !store.Is(err, store.BadArguments):
			return err
		}
	}
	file, err := add(ctx, m.target, text)
	if _, gone := file.Find(memory.Exactly(old)); old != "" && file.Changed && gone == nil {
		file.Warnings = append(file.Warnings, fmt.Sprintf(
			"this looks like an update of “%s”, which is kept; `cairn memory remove --target %s` drops an entry",
			old, store.ShellQuote(string(m.target))))
	}
	return m.printSaved(file, err)
}

func (m *memoryGroup) overwrite(ctx context.Context, text string) error {
	switch {
	case m.target == memory.Daily:
		return store.Errorf(store.BadArguments, "daily logs are append-only").Hintf("leave out --mode overwrite")
	case strings.TrimSpace(text) == "":
		return store.Errorf(store.BadArguments, "the text is empty").Hintf("give the file's new text with --content")
	case m.target == memory.Identity:
		base, err := m.store().Identity()
		if err != nil {
			return err
		}
		if err := m.confirmOverwrite(ctx, base.File); err != nil {
			return err
		}
		return m.printSavedNote(m.store().OverwriteIdentity(ctx, base, text))
	}
	base, err := m.store().Read(m.target)
	if err != nil {
		return err
	}
	if err := m.confirmOverwrite(ctx, base); err != nil {
		return err
	}
	return m.printSaved(m.store().Rewrite(ctx, base, text))
}

// confirmOverwrite asks before the text of file goes, if it has any.
func (m *memoryGroup) confirmOverwrite(ctx context.Context, file memory.File) error {
	if len(file.Entries) == 0 {
		return nil
	}
	m.out.Notef("%s", strings.TrimSuffix(prefixLines("-", file.Texts()...), "\n"))
	return m.out.Confirm(ctx, fmt.Sprintf("Overwrite all of %s? 'cairn memory undo' takes it back.", filepath.Base(file.Path)))
}

func (m *memoryGroup) printSavedNote(note memory.Note, err error) error {
	if err != nil {
		return err
	}
	return m.out.Result(note, "%s. %s", note.Summary, usageSummary(note.File))
}

func (c env) memoryLogCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "memory-log",
		Short: "Print the path of the debug log",
		Long: "Print the path of cairn's debug log, which holds events, codes and sizes, and never text.\n" +
			"In a Sero home, a second line gives the folder of Sero's own logs, which may hold text.",
		Example: `  tail "$(cairn memory-log | head -1)"`,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			logs := c.app.Home().Logs()
			if logs.Agent == "" {
				return c.out.Result(logs, "%s", logs.Path)
			}
			return c.out.Result(logs, "%s\n%s", logs.Path, logs.Agent)
		},
	}
}
