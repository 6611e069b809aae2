package skills

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/dustin/go-humanize"

	"cairn/skills"
	"cairn/store"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// maxShown is the most bytes of one file that are laid out.
const maxShown = 512 << 10

// rendered is the open skill or one of its files, ready to show. If it could not be read, lines say why.
type rendered struct {
	isFile bool
	doc    *skills.Document // nil if it could not be read
	file   *skills.File     // likewise
	lines  []string
}

// read cancels the pending request, and reads and renders the open skill or file.
func (t *tab) read() tea.Cmd {
	if t.stage == inCatalog {
		t.reader.Cancel()
		return nil
	}
	skill, p := *t.selected(), printer{t.frame.Renderer(), t.source, t.verdict()}
	isFile, name := t.stage != inSkill && t.doc != nil, t.entry().Path
	return t.reader.Start(t.env.Ctx, func(context.Context) (rendered, error) {
		out := rendered{isFile: isFile}
		doc, err := skill.Open() // for a file too, since the list of files may have changed
		if err == nil {
			out.doc = &doc
		}
		switch {
		case isFile:
			out.file, out.lines = p.readFile(skill, name)
		case err != nil:
			out.lines = p.failure(err)
		default:
			out.lines = p.document(doc)
		}
		return out, nil
	})
}

func (t *tab) onRendered(msg rendered) tea.Cmd {
	if msg.isFile {
		t.file = msg.file
		t.filePage.Set(msg.lines, t.frame.Rows())
		if msg.doc != nil && !t.setDoc(msg.doc) {
			return t.read() // the file has gone, and the cursor is on a neighbour
		}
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
	return t.layout()
}

// printer renders documents and files. It holds no part of the tab, so it can run in a command.
type printer struct {
	widget.Renderer
	source  bool
	verdict string // styled
}

func (p printer) document(doc skills.Document) []string {
	if p.source {
		return p.renderLimited(doc.Content, func(text string) []string { return p.Code(text, "markdown") })
	}
	return widget.Paragraphs(
		append(subtitle(p.Renderer, doc.Skill), p.Wrap(p.Theme.Muted.Render("Safety scan: ")+p.verdict)...),
		warnings(p.Renderer, doc.Skill),
		p.frontMatter(doc.FrontMatter),
		p.renderLimited(doc.Body, p.Markdown),
	)
}

func (p printer) frontMatter(header string) []string {
	if header == "" {
		return nil
	}
	p.Width -= 2
	return quoted(p.Theme, p.renderLimited(header, func(text string) []string { return p.Code(text, "yaml") }))
}

func (p printer) readFile(skill skills.Skill, name string) (*skills.File, []string) {
	file, err := skill.ReadFile(name)
	if err != nil {
		return nil, p.failure(err)
	}
	return &file, p.file(file)
}

func (p printer) file(file skills.File) []string {
	switch {
	case file.Binary:
		return p.Styled("A binary file of "+humanize.IBytes(uint64(file.Size))+". Y copies its path.", p.Theme.Muted)
	case strings.TrimSpace(file.Content) == "":
		return p.Styled("This file is empty.", p.Theme.Muted)
	case isMarkdown(file.Path) && !p.source && !strings.HasPrefix(file.Content, "---"):
		return p.renderLimited(file.Content, p.Markdown)
	default:
		return p.renderLimited(file.Content, func(text string) []string { return p.Code(text, path.Base(file.Path)) })
	}
}

// renderLimited renders text, or the start of a huge one under a line that says so.
func (p printer) renderLimited(text string, render func(string) []string) []string {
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

// fileRow is a line of Level 2: a file, or the folder above some.
type fileRow struct {
	skills.Entry
	files int // in a folder; 0 for a file
}

// setDoc makes doc the open skill, and reports whether the cursor could stay on the same file.
func (t *tab) setDoc(doc *skills.Document) bool {
	before := t.entry().Path
	t.doc, t.tree = doc, fileRows(doc)
	t.files.Resize(len(t.tree), t.frame.Rows())
	found := t.files.SelectFound(slices.IndexFunc(t.tree, func(b fileRow) bool { return b.Path == before }))
	move(&t.files, 0, t.isFolder)
	return found
}

// fileRows groups a skill's files by folder. The top folder comes last, and ends with SKILL.md, so
// that there is always a file and the first is one that has not just been read.
func fileRows(doc *skills.Document) []fileRow {
	if doc == nil {
		return nil
	}
	folders := map[string][]fileRow{}
	for _, entry := range append(slices.Clip(doc.Files), skills.Entry{Path: path.Base(doc.Path), Size: int64(len(doc.Content))}) {
		dir, _ := path.Split(entry.Path)
		folders[dir] = append(folders[dir], fileRow{Entry: entry})
	}
	var tree []fileRow
	for _, dir := range append(slices.Sorted(maps.Keys(folders))[1:], "") {
		tree = append(tree, fileRow{skills.Entry{Path: cmp.Or(dir, "top folder")}, len(folders[dir])})
		tree = append(tree, folders[dir]...)
	}
	return tree
}

func (t *tab) isFolder(i int) bool { return i < len(t.tree) && t.tree[i].files > 0 }

// entry returns the file under the cursor.
func (t *tab) entry() skills.Entry { return widget.Selected(t.files, t.tree).Entry }

func (t *tab) filesPane() widget.Pane {
	if t.doc == nil {
		return widget.Pane{}
	}
	return widget.Pane{
		Title: textfmt.Count(len(t.doc.Files)+1, "file", "files"),
		Lines: t.files.Lines(func(i int, selected bool) []string {
			b := t.tree[i]
			if t.isFolder(i) {
				return []string{t.divider(themes.Line(b.Path), b.files)}
			}
			return []string{t.drawFile(path.Base(b.Path), b.Size, selected)}
		}),
	}
}

// drawFile leaves out the folders of a path that is too long, since the name is what tells files apart.
func (t *tab) drawFile(file string, bytes int64, selected bool) string {
	theme, width, size := t.env.Theme, t.frame.ListWidth(), humanize.IBytes(uint64(bytes))
	dir, name := path.Split(themes.Line(file))
	if widget.Width(dir+name) > width-3-len(size) {
		dir = ""
	}
	return widget.Row(theme, selected, theme.Muted.Render(dir)+name, theme.Muted.Render(size), width)
}
