package plur

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/sys/panics"
	"cairn/store/yamldoc"
)

// parseDocument reads the content of the file called name. Records that known has with the same text
// are not parsed again; it may be nil. The error is Damaged.
func parseDocument(name string, sh shape, data []byte, known *document) (*document, error) {
	text := store.Decode(data).Text
	if doc := cut(sh, text); doc != nil && doc.read(known) {
		return doc, nil
	}
	doc, err := parseNormalized(sh, text)
	if err != nil {
		return nil, store.Errorf(store.Damaged, "%s is damaged, and is left as it is: %s", name, strings.TrimPrefix(err.Error(), "yaml: ")).
			Hintf("mend it, or restore it from PLUR's backups/ folder or from git; an empty one holds %q", strings.TrimSpace(emptyDocument(sh).String()))
	}
	return doc, nil
}

// cut splits text at the dashes of a list in block style, or gives nil if it has no such list.
func cut(sh shape, text string) *document {
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	doc, inList := &document{shape: sh}, sh == episodeShape
	var starts []int
	end := 0
scan:
	for line := range strings.Lines(text) {
		rest := strings.TrimLeft(line, " ")
		indent := line[:len(line)-len(rest)]
		switch {
		case !inList:
			value, ok := strings.CutPrefix(line, string(sh)+":")
			inList = ok && isBlankOrComment(value)
		case isBlankOrComment(rest), len(starts) > 0 && len(indent) > len(doc.indent):
		case (strings.HasPrefix(rest, "- ") || rest == "-\n") && (len(starts) == 0 || indent == doc.indent):
			starts, doc.indent = append(starts, end), indent
		case len(starts) > 0 || line != "---\n":
			break scan
		}
		end += len(line)
	}
	if len(starts) == 0 {
		return nil
	}
	doc.head, doc.tail = text[:starts[0]], text[end:]
	for i, next := range append(starts[1:], end) {
		doc.records = append(doc.records, record{text: text[starts[i]:next]})
	}
	// With one stand-in for the records, what surrounds them must make the list where it belongs.
	frame, err := decodeYAML(doc.head + doc.indent + "- {}\n" + doc.tail)
	if err != nil || !selfContained(frame, 0) {
		return nil
	}
	if list, err := sh.list(frame); err != nil || len(list.Content) != 1 || list.Content[0].Line != strings.Count(doc.head, "\n")+1 {
		return nil
	}
	return doc
}

// isBlankOrComment reports whether a line is blank or a comment.
func isBlankOrComment(line string) bool {
	line = strings.TrimLeft(line, " \t")
	return line == "" || line[0] == '\n' || line[0] == '#'
}

// list finds the records of a parsed file.
func (sh shape) list(file *yaml.Node) (*yaml.Node, error) {
	if file == nil {
		return nil, errors.New("it is empty")
	}
	list := file.Content[0]
	if key := repeatedKey(list); key != "" {
		return nil, fmt.Errorf("it has the key %q twice", key)
	}
	if sh != episodeShape {
		if list = yamldoc.Field(list, string(sh)); list == nil || list.Kind != yaml.SequenceNode {
			return nil, fmt.Errorf("it has no list under %q", sh)
		}
	}
	if list.Kind != yaml.SequenceNode {
		return nil, errors.New("it is not a list")
	}
	return list, nil
}

// parseNormalized reads a file that cannot be split as it is, such as one in flow style or with aliases, by first re-encoding
// it in block style.
func parseNormalized(sh shape, text string) (*document, error) {
	file, err := decodeYAML(joinSurrogates(text))
	if err == nil && file != nil {
		file, err = new(expander).expand(file, 0, false)
	}
	if err != nil {
		return nil, err
	}
	list, err := sh.list(file)
	if err != nil {
		return nil, err
	}
	empty := len(list.Content) == 0
	if empty {
		list.Content = append(list.Content, mapping()) // it marks the place of the first record
	}
	root := file.Content[0]
	root.Style, list.Style = 0, 0
	if i := yamldoc.ValueIndex(root, string(sh)); i > 0 {
		key := root.Content[i-1]
		key.Style = 0
		if list.LineComment != "" {
			key.LineComment, list.LineComment = list.LineComment, ""
		}
	}
	if text, err = encodeYAML(file); err != nil {
		return nil, err
	}
	doc := cut(sh, text)
	if doc == nil || !doc.read(nil) {
		return nil, errors.New("its records cannot be told apart")
	}
	if empty {
		_, comments, _ := strings.Cut(doc.records[0].text, "\n")
		doc.records, doc.tail = nil, comments+doc.tail
	}
	return doc, nil
}

// read parses the records, in batches on every processor, and reports whether each stands alone.
func (d *document) read(known *document) bool {
	seen := map[string]record{}
	if known != nil {
		for _, r := range known.records {
			seen[r.text] = r
		}
	}
	var unread []*record
	for i, r := range d.records {
		if old, ok := seen[r.text]; ok {
			old.text = r.text // or the whole of the old file would stay in memory
			d.records[i] = old
		} else {
			unread = append(unread, &d.records[i])
		}
	}
	const batchSize = 32
	var failed atomic.Bool
	var workers panics.Group
	for share := range slices.Chunk(unread, max(len(unread)/runtime.GOMAXPROCS(0)+1, batchSize)) {
		workers.Go(func() {
			for batch := range slices.Chunk(share, batchSize) {
				if !failed.Load() && !d.readBatch(batch) {
					failed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	return !failed.Load()
}

func (d *document) readBatch(batch []*record) bool {
	var text strings.Builder
	for _, r := range batch {
		text.WriteString(r.text)
	}
	file, err := decodeYAML(text.String())
	if err != nil || !selfContained(file, 0) || len(file.Content[0].Content) != len(batch) {
		return false
	}
	for i, n := range file.Content[0].Content {
		batch[i].describe(d.shape, n)
	}
	return true
}

func (r *record) describe(sh shape, n *yaml.Node) {
	r.id, r.engram, r.episode = textAt(n, "id"), nil, nil
	if sh == episodeShape {
		if r.problem = episodeSchema()(n); r.problem == "" {
			r.episode = readEpisode(n)
		}
	} else if r.problem = engramSchema()(n); r.problem == "" {
		r.engram = readEngram(n)
	}
}
