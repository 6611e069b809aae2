package skills

import (
	"path"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/dustin/go-humanize"

	"cairn/skills"
	"cairn/store"
	"cairn/views/internal/widget"
)

// maxShown is the most bytes of one file that are laid out.
const maxShown = 512 << 10

type docMsg struct {
	seq   int
	doc   *skills.Document // nil if it could not be read; lines then say why
	lines []string
}

type fileMsg struct {
	seq   int
	doc   *skills.Document
	file  *skills.File // as docMsg.doc
	lines []string
}

// read reads and renders what is open, and supersedes any reading in flight.
func (t *tab) read() tea.Cmd {
	t.reads++
	if t.stage == inCatalog {
		return nil
	}
	skill, seq, p := *t.selected(), t.reads, printer{t.frame.Renderer(), t.source, t.verdict()}
	if t.stage == inSkill || t.doc == nil {
		return func() tea.Msg {
			doc, err := skill.Open()
			if err != nil {
				return docMsg{seq: seq, lines: p.failure(err)}
			}
			return docMsg{seq, &doc, p.document(doc)}
		}
	}
	name := t.entry().Path
	return func() tea.Msg {
		msg := fileMsg{seq: seq}
		if doc, err := skill.Open(); err == nil { // its files may have changed too
			msg.doc = &doc
		}
		if file, err := skill.ReadFile(name); err != nil {
			msg.lines = p.failure(err)
		} else {
			msg.file, msg.lines = &file, p.file(file)
		}
		return msg
	}
}

func (t *tab) showDoc(msg docMsg) tea.Cmd {
	if msg.seq != t.reads {
		return nil
	}
	t.setDoc(msg.doc)
	t.docPage.Set(msg.lines, t.frame.Rows())
	switch {
	case t.stage == inSkill:
		return nil
	case t.doc == nil:
		t.stage = inSkill // there are no files to show, and this level says why
	}
	return t.layOut()
}

func (t *tab) showFile(msg fileMsg) tea.Cmd {
	if msg.seq != t.reads {
		return nil
	}
	t.file = msg.file
	t.filePage.Set(msg.lines, t.frame.Rows())
	if msg.doc == nil {
		return nil
	}
	if !t.setDoc(msg.doc) {
		return t.read() // the file has gone, and a neighbour is under the cursor
	}
	return nil
}

// printer renders documents and files. It holds no part of the tab, so it can run in a command.
type printer struct {
	widget.Renderer
	source  bool
	verdict string // styled
}

func (p printer) document(doc skills.Document) []string {
	if p.source {
		return p.bounded(doc.Content, p.markdownSource)
	}
	return widget.Paragraphs(
		append(byline(p.Renderer, doc.Skill), p.Wrap(p.Theme.Muted.Render("audit: ")+p.verdict)...),
		cautions(p.Renderer, doc.Skill),
		p.frontMatter(doc.FrontMatter),
		p.bounded(doc.Body, p.Markdown),
	)
}

func (p printer) frontMatter(header string) []string {
	if header == "" {
		return nil
	}
	p.Width -= 2
	return quoted(p.Theme, p.bounded(header, func(text string) []string { return p.Code(text, "yaml") }))
}

func (p printer) markdownSource(text string) []string { return p.Code(text, "markdown") }

func (p printer) file(file skills.File) []string {
	switch {
	case file.Binary:
		return p.Styled("A binary file of "+humanize.IBytes(uint64(file.Size))+". Y copies its path.", p.Theme.Muted)
	case strings.TrimSpace(file.Content) == "":
		return p.Styled("This file is empty.", p.Theme.Muted)
	case isMarkdown(file.Path) && !p.source && !strings.HasPrefix(file.Content, "---"):
		return p.bounded(file.Content, p.Markdown)
	default:
		return p.bounded(file.Content, func(text string) []string { return p.Code(text, path.Base(file.Path)) })
	}
}

// bounded renders text, or the start of a huge one under a line that says so.
func (p printer) bounded(text string, render func(string) []string) []string {
	if len(text) <= maxShown {
		return render(text)
	}
	note := p.Notes("!", p.Theme.Warning, "Only the first "+humanize.IBytes(maxShown)+" are shown. Y copies the file's path.")
	return widget.Paragraphs(note, render(strings.ToValidUTF8(text[:maxShown], "")))
}

func (p printer) failure(err error) []string {
	e := store.Explain(err)
	return widget.Paragraphs(p.Notes("✗", p.Theme.Danger, e.Message), p.Styled(e.Hint, p.Theme.Muted))
}

func isMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }
