// Package output presents a command's result: as one JSON object for a program, or as text for a
// person. Data goes to standard output and everything else to standard error, and no stored
// control code reaches either.
package output

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cairn/store"
	"cairn/themes"
	"cairn/ui/internal/term"
)

// Printer writes to a command's streams. A command ends with one call of [Printer.Result],
// [Printer.Text], [Printer.Table] or [Printer.Styled], or returns an error.
//
// Each takes the result, which must marshal to a JSON object. If that has a "warnings" list, it
// joins the printer's own: in the object under --json, and on standard error otherwise.
type Printer struct {
	In       io.Reader
	Out, Err io.Writer

	JSON bool // print JSON instead of text
	Yes  bool // answer yes to every confirmation

	ThemeName themes.Name // see [Printer.Theme]

	// Warnings, if set, is asked for further warnings when the result is printed.
	Warnings func() []string

	// Commands, if set, says how the commands in hints, warnings and messages must begin to reach the home.
	Commands func() store.Commands

	bar       progressBar
	pending   []string
	shown     []string
	wroteJSON bool // the JSON object has been written
}

// Width returns the columns of the terminal on standard output, or 0 if it is not one.
func (p *Printer) Width() int { return term.Width(p.Out) }

// Theme returns the styles for standard output, which write no escape codes unless it is a
// terminal. It never queries the terminal: Auto follows the environment, and defaults to dark.
func (p *Printer) Theme() *themes.Theme {
	name := p.ThemeName
	if name == "" || name == themes.Auto {
		name = themes.Dark
		if term.SaysLight() {
			name = themes.Light
		}
	}
	return themes.New(name, term.Colors(p.Out))
}

// Interactive reports whether a person is at a terminal that can show a full screen.
func (p *Printer) Interactive() bool {
	return !p.JSON && term.Is(p.In) && term.Capable(p.Out)
}

// Warn adds warnings to the result or failure that is printed next. Repeats are dropped.
func (p *Printer) Warn(warnings ...string) { p.pending = append(p.pending, warnings...) }

// Notef tells a person something that is not data, such as why a list is empty. It writes a line
// to standard error, and nothing under --json.
func (p *Printer) Notef(format string, args ...any) {
	if !p.JSON {
		p.Announcef(format, args...)
	}
}

// Announcef is [Printer.Notef] for what must be shown under --json too, such as where text is being sent.
func (p *Printer) Announcef(format string, args ...any) {
	p.EraseProgress()
	fmt.Fprintln(p.Err, themes.Plain(fmt.Sprintf(p.rewriteFormat(format), args...)))
}

// NextStep rewrites the quoted commands in text so that they act on the same home as this command.
func (p *Printer) NextStep(text string) string {
	if p.Commands == nil || !strings.ContainsAny(text, "`'") {
		return text
	}
	return p.Commands().Rewrite(text)
}

// rewriteFormat is [Printer.NextStep] for a format. Its operands may be stored text, and stay as they are.
func (p *Printer) rewriteFormat(format string) string {
	const verb = "\x00" // replaces each % of the format, so that only those in a path are escaped
	return strings.NewReplacer(verb, "%", "%", "%%").Replace(p.NextStep(strings.ReplaceAll(format, "%", verb)))
}

// Result prints result, or for a person the formatted message.
func (p *Printer) Result(result any, format string, args ...any) error {
	return p.Text(result, func(w io.Writer) { fmt.Fprintf(w, p.rewriteFormat(format), args...) })
}

// Text prints result, or for a person what write writes, made safe and ending in a newline.
func (p *Printer) Text(result any, write func(w io.Writer)) error {
	return p.Styled(result, func() string {
		var text strings.Builder
		write(&text)
		return themes.Plain(text.String())
	})
}

// Styled prints result, or for a person what render returns. Since that may hold colours, render
// itself must make stored text safe. Escape codes are dropped unless a terminal receives them.
func (p *Printer) Styled(result any, render func() string) error {
	p.EraseProgress()
	fields, warnings, err := splitWarnings(result)
	if err != nil {
		return err
	}
	p.Warn(warnings...)
	if p.JSON {
		return p.object(fields)
	}
	text := render()
	if !term.Capable(p.Out) {
		text = ansi.Strip(text)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	_, err = io.WriteString(p.Out, text)
	p.printWarnings()
	return err
}

// Fail reports err with its next step. Under --json it is the one object, unless a result has
// already been printed.
func (p *Printer) Fail(err error) {
	p.EraseProgress()
	failure := *store.Explain(err)
	failure.Hint = p.NextStep(failure.Hint)
	if p.JSON && !p.wroteJSON {
		if fields, _, err := splitWarnings(map[string]any{"error": failure}); err == nil && p.object(fields) == nil {
			return
		}
	}
	p.printWarnings()
	fmt.Fprintln(p.Err, "cairn:", themes.Plain(failure.Message))
	if failure.Hint != "" {
		fmt.Fprintln(p.Err, "hint:", themes.Plain(failure.Hint))
	}
}

func (p *Printer) printWarnings() {
	for _, warning := range p.TakeWarnings() {
		fmt.Fprintln(p.Err, "warning:", themes.Plain(p.NextStep(warning)))
	}
}

// TakeWarnings returns the warnings that have not been shown yet, and leaves showing them to the caller.
func (p *Printer) TakeWarnings() []string {
	if p.Warnings != nil {
		p.Warn(p.Warnings()...)
	}
	before := len(p.shown)
	for _, warning := range p.pending {
		if !slices.Contains(p.shown, warning) {
			p.shown = append(p.shown, warning)
		}
	}
	p.pending = nil
	return p.shown[before:]
}
