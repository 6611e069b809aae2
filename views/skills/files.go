package skills

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/dustin/go-humanize"

	"cairn/skills"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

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
	at := slices.IndexFunc(t.tree, func(b fileRow) bool { return b.Path == before })
	if at >= 0 {
		t.files.Select(at)
	}
	move(&t.files, 0, t.isFolder)
	return at >= 0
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
