package claude

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	textunicode "golang.org/x/text/encoding/unicode"

	"cairn/store"
	"cairn/store/sys/jstext"
	"cairn/store/sys/lazy"
	"cairn/store/yamldoc"
)

var (
	frontMatter = lazy.Regexp(`^\x{feff}?---\s*\n((?s).*?)---\s*`)
	comment     = lazy.Regexp(`(?s)<!--.*?-->`)
	importWord  = lazy.Regexp(`(?:^|[\s\pZ])@((?:[^\s\pZ\\]|\\ )+)`)
	importStart = lazy.Regexp(`^(?:[a-zA-Z0-9._-]|~/|/.)`)
)

// document is a file of instructions or memory as Claude Code reads it.
type document struct {
	text    string   // what is sent: trimmed, without front matter and comments
	front   string   // the front matter
	imports []string // as they are written

	source string // the whole file
	kept   []span // the parts of source that make text, before it is trimmed
	indent int    // how much was trimmed from the start
}

type span struct{ from, to int }

func parseDocument(data []byte) document {
	decoded, _ := textunicode.UTF8.NewDecoder().Bytes(data) // it substitutes U+FFFD, and so never fails
	d := document{source: string(decoded)}
	hasComment := strings.Contains(d.source, "<!--")
	if hasComment { // only then is the text put together again from its Markdown
		d.source = store.UnixLines(d.source)
	}
	start := 0
	if match := frontMatter().FindStringSubmatch(d.source); match != nil {
		start, d.front = len(match[0]), match[1]
	}
	d.kept = []span{{start, len(d.source)}}
	if body := []byte(d.source[start:]); hasComment || strings.Contains(d.source, "@") {
		root := goldmark.DefaultParser().Parse(text.NewReader(body))
		d.dropComments(root, start)
		d.findImports(root, body)
	}
	var sent strings.Builder
	for _, part := range d.kept {
		sent.WriteString(d.source[part.from:part.to])
	}
	d.text = strings.TrimLeftFunc(sent.String(), jstext.IsSpace)
	d.indent, d.text = sent.Len()-len(d.text), strings.TrimRightFunc(d.text, jstext.IsSpace)
	return d
}

// commentBlock returns the lines of a block that starts with a comment, or an empty span for any other node.
func commentBlock(node ast.Node) (s span) {
	if block, ok := node.(*ast.HTMLBlock); ok && block.HTMLBlockType == ast.HTMLBlockType2 {
		s = span{block.Lines().At(0).Start, block.Lines().At(block.Lines().Len() - 1).Stop}
		if block.HasClosure() {
			s.to = block.ClosureLine.Stop
		}
	}
	return s
}

// dropComments leaves out the comments that start a block at the top level. A block with
// nothing else in it goes whole, with the empty lines after it.
func (d *document) dropComments(root ast.Node, start int) {
	drop := func(from, to int) {
		d.kept[len(d.kept)-1].to = from
		d.kept = append(d.kept, span{to, len(d.source)})
	}
	for node := root.FirstChild(); node != nil; node = node.NextSibling() {
		s := commentBlock(node)
		from, block := start+s.from, d.source[start+s.from:start+s.to]
		if block != "" && strings.TrimSpace(comment().ReplaceAllString(block, "")) == "" {
			drop(from, len(d.source)-len(strings.TrimLeft(d.source[start+s.to:], "\n")))
			continue
		}
		for _, match := range comment().FindAllStringIndex(block, -1) {
			drop(from+match[0], from+match[1])
		}
	}
}

// findImports collects the @paths in the plain text below node.
func (d *document) findImports(node ast.Node, body []byte) {
	scan := func(text string) {
		for _, match := range importWord().FindAllStringSubmatch(text, -1) {
			path, _, _ := strings.Cut(strings.ReplaceAll(match[1], `\ `, " "), "#")
			if importStart().MatchString(path) && !slices.Contains(d.imports, path) {
				d.imports = append(d.imports, path)
			}
		}
	}
	switch node.Kind() {
	case ast.KindCodeSpan:
		return
	case ast.KindHTMLBlock:
		s := commentBlock(node)
		if rest := comment().ReplaceAllString(string(body[s.from:s.to]), ""); !strings.Contains(rest, "<!--") {
			scan(rest)
		}
	case ast.KindTextBlock, ast.KindParagraph:
		if node.Parent().Kind() == ast.KindListItem { // Claude Code searches an item's text as it is written too, code spans and all
			scan(string(node.Lines().Value(body)))
		}
	}
	var run []byte
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if t, ok := child.(*ast.Text); ok {
			if run = append(run, t.Value(body)...); t.SoftLineBreak() || t.HardLineBreak() {
				run = append(run, '\n')
			}
			continue
		}
		scan(string(run))
		run = nil
		d.findImports(child, body)
	}
	scan(string(run))
}

// lineOf returns the line of the file, counted from 1, that holds the byte at an offset in d.text.
func (d document) lineOf(offset int) int {
	offset += d.indent
	for _, part := range d.kept {
		if offset < part.to-part.from {
			return 1 + strings.Count(d.source[:part.from+offset], "\n")
		}
		offset -= part.to - part.from
	}
	return 1 + strings.Count(d.source, "\n")
}

var pathsLine = lazy.Regexp(`(?m)^paths:[ \t]*(.*)`)

// paths returns the patterns of the files to which a rule is limited, or none if it applies to all.
func (d document) paths() (patterns []string) {
	root, err := yamldoc.Parse(d.front)
	if value := yamldoc.Field(root, "paths"); err == nil && value != nil && !yamldoc.IsNull(value) {
		patterns = []string{value.Value}
		for _, item := range value.Content {
			patterns = append(patterns, item.Value)
		}
	} else if match := pathsLine().FindStringSubmatch(d.front); err != nil && match != nil {
		// A bare pattern such as **/*.go is not valid YAML, but Claude Code reads one that is on the line of its key.
		patterns = strings.Fields(match[1])
	}
	return slices.DeleteFunc(patterns, func(pattern string) bool { return slices.Contains([]string{"", "**", "**/**"}, pattern) })
}
