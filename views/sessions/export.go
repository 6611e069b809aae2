package sessions

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions/transfer"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

func (t *tab) exportActions() []views.Action {
	return append([]views.Action{
		views.Action{Key: views.Key("export", "X"), Title: "Export the conversation, or those marked", Run: func() tea.Cmd {
			ids, name := t.targets()
			return t.pickExport("Export "+name, fileName(t.env.Home.Secrets().Mask(name)), ids)
		}}.Unless(!t.hasTargets(), noConversation),
		{Title: "Export every conversation", Quiet: true, Run: func() tea.Cmd {
			return t.pickExport("Export every conversation", "sessions-"+t.env.Now().Format("2006-01-02"), nil)
		}},
	}, t.ifChangeable(views.Action{Title: "Import conversations from a file", Quiet: true, Run: func() tea.Cmd {
		return t.askPath("Import from", "", t.importFrom)
	}}.Writes(t.env.Home))...)
}

// fileName returns the words of a title, joined by hyphens. Nothing in it has a meaning in a path or to a shell.
func fileName(title string) string {
	const maxLength = 60 // characters, which fit the 255 bytes of a name in any script
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })
	return cmp.Or(strings.TrimSuffix(textfmt.Head(strings.Join(words, "-"), maxLength), "-"), "conversation")
}

func (t *tab) pickExport(title, name string, ids []string) tea.Cmd {
	choice := func(label, detail string, format transfer.Format, keepSecrets bool) views.Choice {
		return views.Choice{Label: label, Detail: detail, Run: func(string) tea.Cmd {
			return t.askPath("Export to", name+"."+string(format), func(path string) tea.Cmd {
				return t.exportTo(path, transfer.ExportOptions{Format: format, Sessions: ids, KeepSecrets: keepSecrets})
			})
		}}
	}
	choices := []views.Choice{
		choice("Markdown", "to read or share; secrets masked", transfer.Markdown, false),
		choice("Markdown, with secrets", "to keep to yourself", transfer.Markdown, true),
		choice("JSONL", "to share as data; secrets masked", transfer.JSONL, false),
		choice("JSONL, with secrets", "an exact backup", transfer.JSONL, true),
	}
	if t.db.Indexed() { // it holds no secrets
		choices = []views.Choice{choices[0], choices[2]}
	}
	return views.Send(views.Pick(t.env.Theme, title, choices))
}

// askPath asks for a file's name. An empty answer cancels.
func (t *tab) askPath(title, suggestion string, use func(path string) tea.Cmd) tea.Cmd {
	return views.Send(views.Prompt(t.env.Theme, title, "path of the file", suggestion, func(path string) tea.Cmd {
		if path == "" {
			return nil
		}
		return use(absPath(path))
	}))
}

// absPath makes a typed path absolute, with ~ as the user's home as it is in a shell.
func absPath(path string) string {
	path, _ = files.ExpandHome(path)
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

func (t *tab) exportTo(path string, o transfer.ExportOptions) tea.Cmd {
	return views.Send(views.Task{Title: "Exporting", Run: func(ctx context.Context, report store.Progress) (tea.Msg, error) {
		o.Progress = report
		done, err := transfer.ExportFile(ctx, t.db, path, o)
		if _, missing := os.Lstat(path); store.Is(err, store.Conflict) && missing == nil && !o.Replace {
			o.Replace = true
			return views.Confirm(t.env.Theme, "Replace the file?", path+" already exists.", "replace", func() tea.Cmd {
				return t.exportTo(path, o)
			}), nil
		}
		summary := "Exported " + textfmt.Count(done.Messages, "message", "messages")
		if done.Masked > 0 {
			summary += ", with " + textfmt.Count(done.Masked, "secret", "secrets") + " masked,"
		}
		return views.Notice{Text: summary + " to " + path}, err
	}})
}

func (t *tab) importFrom(path string) tea.Cmd {
	return views.Send(views.Task{Title: "Importing", Run: func(ctx context.Context, report store.Progress) (tea.Msg, error) {
		done, err := transfer.ImportFile(ctx, t.db, path, report)
		if err != nil {
			return nil, err
		}
		summary := "Imported " + textfmt.Count(done.Sessions, "session", "sessions")
		if done.Skipped > 0 {
			summary += "; " + textfmt.Count(done.Skipped, "was", "were") + " already here"
		}
		notes := done.Warnings
		if err := done.Err(); err != nil {
			notes = append([]string{err.Error()}, notes...)
		}
		if len(notes) == 0 {
			return views.Notice{Text: summary}, nil
		}
		return views.Ask(t.env.Theme, summary, func(r widget.Renderer) []string {
			return strings.Split(ansi.Wrap(themes.Plain("• "+strings.Join(notes, "\n• ")), r.Width, ""), "\n")
		}), nil
	}})
}
