package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/themes"
)

func (c env) sessionsShow() *cobra.Command {
	var opts sessions.ShowOptions
	var full bool
	cmd := &cobra.Command{
		Use:   "show ID|TITLE",
		Short: "Print a conversation",
		Long: "Print a whole conversation, across the sessions into which it was compressed. The start of an\n" +
			"id or a title is enough if it fits only one. With --json nothing is folded.",
		Example: "  cairn sessions show \"Discount codes\"\n  cairn sessions show 20250305_0915 --around 214",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("around") && opts.Around <= 0 {
				return store.Errorf(store.BadArguments, "%d is not the id of a message", opts.Around).
					Hintf("take one from `cairn sessions search`")
			}
			t, warnings, err := c.app.AllSessions().Show(cmd.Context(), args[0], opts)
			if c.out.Warn(warnings...); err != nil {
				return c.orElsewhere(err)
			}
			w := transcriptWriter{theme: c.out.Theme(), full: full, anchor: opts.Around, project: t.Session.Cwd}
			if err := c.out.Styled(t, func() string { return w.render(t) }); err != nil {
				return err
			}
			if w.folded {
				c.out.Notef("Lines marked ▸ are folded; --full prints them whole.")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.Int64Var(&opts.Around, "around", 0, "only the message with this `MESSAGE_ID`, and its neighbours")
	flags.IntVar(&opts.Window, "window", 5, "with --around, `N` neighbours on each side")
	flags.BoolVar(&opts.All, "all", false, "include messages that were undone, or that the agent hides")
	flags.BoolVar(&full, "full", false, "print tool calls, their results, summaries and prompts whole")
	return cmd
}

// transcriptWriter lays a conversation out as text. What was said is printed as it was written, so
// that it can be piped and copied; tool calls, results and prompts are folded to a line.
type transcriptWriter struct {
	theme  *themes.Theme
	full   bool  // fold nothing
	anchor int64 // the message asked for, which is never folded

	project string // the folder of the conversation

	text   strings.Builder
	folded bool // something has been folded
}

func (w *transcriptWriter) render(t sessions.Transcript) string {
	s := t.Session
	w.line(w.theme.Strong.Render(themes.Line(s.Name())))
	w.line(w.muted(s.ShortID, s.Source, s.Model, s.Cwd, "started "+localMinute(s.StartedAt)))
	if len(t.Messages) == 0 {
		w.line("\n" + w.muted("No messages."))
	}
	if t.Earlier > 0 {
		w.line("\n" + w.muted(fmt.Sprintf("… %d earlier", t.Earlier)))
	}
	for _, m := range t.Messages {
		w.message(m)
	}
	if t.Later > 0 {
		w.line("\n" + w.muted(fmt.Sprintf("… %d later", t.Later)))
	}
	return w.text.String()
}

// foldedPart names, by role, what an ordinary message can hold beside its words.
var foldedPart = map[string]string{sessions.User: "with added context", sessions.Assistant: "with reasoning"}

func (w *transcriptWriter) message(m sessions.Message) {
	whole := w.full || m.ID == w.anchor
	if m.Role == sessions.Tool {
		if m.IsCommandOutput() {
			w.line("\n" + w.theme.Strong.Render("○ Your command") + "  " + w.muted(localMinute(m.Time)))
		}
		w.detail(fmt.Sprintf("%s result #%d", cmp.Or(m.ToolName, "tool"), m.ID), m.Text, whole)
		return
	}
	if m.IsEvent() {
		w.line("\n" + w.theme.Muted.Render("── ") + w.muted(m.Text, localMinute(m.Time), fmt.Sprintf("#%d", m.ID)) + w.theme.Muted.Render(" ──"))
		return
	}
	w.line("\n" + w.heading(m))
	switch {
	case m.Kind == sessions.Recalled && !whole:
		w.memoryContext(m)
	case m.Kind != "":
		w.detail(string(m.Kind), m.Text, whole)
		if !whole {
			w.indented(m.Words(), "  ")
		}
	case m.Role == sessions.System:
		w.detail("prompt", m.Text, whole)
	case whole:
		w.indented(m.Text, "  ")
	default:
		words := m.Words()
		if w.memoryContext(m); m.MemoryContext() == "" && words != strings.TrimSpace(m.Text) {
			w.folded = true
			w.line("  " + w.muted("▸ "+foldedPart[m.Role]))
		}
		w.indented(words, "  ")
	}
	for _, call := range m.ToolCalls {
		if subject := call.Subject(w.project); subject != "" && !whole {
			call.Arguments, w.folded = subject, true
		}
		w.detail(cmp.Or(call.Name, "tool"), call.Arguments, whole)
	}
}

func (w *transcriptWriter) heading(m sessions.Message) string {
	speaker := w.theme.Strong.Render("○ " + themes.Line(m.Role))
	switch {
	case m.FromPerson():
		speaker = w.theme.Success.Render("● You")
	case m.Kind == sessions.Summary && m.Words() == "":
		speaker = w.theme.Strong.Render("○ Summary of the turns so far")
	case m.Role == sessions.Assistant && m.Kind != sessions.Notice:
		speaker = w.theme.Accent.Render("◆ Agent")
	case m.Role == sessions.User, m.Kind == sessions.Notice:
		speaker = w.theme.Strong.Render("○ Automatic")
	}
	undone := ""
	if m.Undone {
		undone = "undone"
	}
	return speaker + "  " + w.muted(localMinute(m.Time), fmt.Sprintf("#%d", m.ID), undone)
}

// memoryContext folds the memory that was fetched into a message, if any was.
func (w *transcriptWriter) memoryContext(m sessions.Message) {
	if text := m.MemoryContext(); text != "" {
		w.folded = true
		w.line("  " + w.muted("▸ memory context: "+english.Plural(strings.Count(text, "\n")+1, "line", "")))
	}
}

// detail writes text under a label, or only its start beside the label.
func (w *transcriptWriter) detail(label, text string, whole bool) {
	const width, enough = 76, 1000 // cells of a folded line; bytes of text that surely fill it
	if whole {
		w.line("  " + w.muted("▾ "+label))
		w.indented(text, "    ")
		return
	}
	line := themes.Line("▸ " + label + ": " + strings.ToValidUTF8(text[:min(len(text), enough)], ""))
	w.folded = w.folded || len(text) > enough || ansi.StringWidth(line) > width
	w.line("  " + w.theme.Muted.Render(ansi.Truncate(line, width, "…")))
}

func (w *transcriptWriter) indented(text, indent string) {
	for line := range strings.Lines(strings.Trim(themes.Plain(text), "\n")) {
		w.line(strings.TrimRight(indent+line, " \n"))
	}
}

// muted joins those of the facts that are known.
func (w *transcriptWriter) muted(facts ...string) string {
	for i, fact := range facts {
		facts[i] = themes.Line(fact)
	}
	return w.theme.Muted.Render(strings.Join(slices.DeleteFunc(facts, func(s string) bool { return s == "" }), " · "))
}

func (w *transcriptWriter) line(s string) { w.text.WriteString(s + "\n") }
