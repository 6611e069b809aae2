package plur

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store"
)

// A shape says where a file keeps its list of records: under this key, or with "" at the top.
type shape string

const (
	engramShape  shape = "engrams"
	episodeShape shape = ""
)

// A document is a file of records, cut into their texts. A record that is not edited is written back
// byte for byte, and so is everything around the list.
type document struct {
	source     []byte // the file as it was read
	shape      shape
	head, tail string // before the first record, and after the last
	indent     string // before each record's dash
	records    []record

	frameEdited bool  // the head or the tail has been edited
	written     bool  // the change that made this document replaced the file
	historyErr  error // why the change that made this document is missing from the history
	indexErr    error // or from PLUR's index
}

// A record is one item of the list, valid or not.
type record struct {
	text string     // as in the file; "" for a new one
	node *yaml.Node // set once the record is edited

	removed bool // it is left out when the file is written

	id      string // as far as it has one
	problem string // why PLUR would not use it; "" if it is valid
	engram  *Engram
	episode *Episode
}

func emptyDocument(sh shape) *document {
	if sh == episodeShape {
		return &document{}
	}
	return &document{shape: sh, head: string(sh) + ":\n", indent: "  "}
}

// tree returns the record as a node, for reading. Unless the record is being edited, it is a fresh copy.
func (r *record) tree() *yaml.Node {
	if r.node != nil {
		return r.node
	}
	body, _ := r.split()
	file, err := decodeYAML(body)
	if err != nil {
		return mapping() // not reached: the text has been parsed before
	}
	return file.Content[0].Content[0]
}

// edit returns the record as a node whose changes are saved with the document.
func (r *record) edit() *yaml.Node {
	r.node = r.tree()
	return r.node
}

// split separates a record's text from the comments that stand between it and the next.
func (r *record) split() (body, comments string) {
	depth, end := strings.IndexByte(r.text, '-'), len(r.text)
	at := end
	for _, line := range slices.Backward(slices.Collect(strings.Lines(r.text))) {
		at -= len(line)
		if hash := strings.IndexByte(line, '#'); !isBlankOrComment(line) || hash > depth {
			break
		} else if hash >= 0 {
			end = at
		}
	}
	return r.text[:end], r.text[end:]
}

// add appends a record.
func (d *document) add(n *yaml.Node) { d.records = append(d.records, record{node: n}) }

// encodeEdits encodes each new or edited record and parses it back. It reports whether there was one.
func (d *document) encodeEdits() (changed bool, err error) {
	for i := range d.records {
		r := &d.records[i]
		if changed = changed || r.removed; r.node == nil {
			continue
		}
		item, err := encodeYAML(&yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{r.node}})
		if err != nil {
			return false, err
		}
		var text strings.Builder
		for line := range strings.Lines(item) {
			text.WriteString(d.indent + line)
		}
		_, comments := r.split()
		r.text, r.node, changed = text.String()+comments, nil, true
		if !d.readBatch([]*record{r}) {
			return false, store.Errorf(store.Unsupported, "a record would not read back as it was written, so nothing was changed").
				Hintf("make this change with PLUR, or in an editor")
		}
	}
	return changed || d.frameEdited, nil
}

// String returns the file's content, as of the last call of [document.encodeEdits].
func (d *document) String() string {
	parts := []string{d.head}
	for _, r := range d.records {
		if !r.removed {
			parts = append(parts, r.text)
		}
	}
	if len(parts) == 1 {
		if d.head == string(d.shape)+":\n" {
			parts[0] = string(d.shape) + ": []\n"
		} else {
			parts = append(parts, d.indent+"[]\n")
		}
	}
	return strings.Join(append(parts, d.tail), "")
}
