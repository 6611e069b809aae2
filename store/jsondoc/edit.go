package jsondoc

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const blanks = " \t\r\n"

var errUnsafe = errors.New("it is written in a way that cairn cannot edit safely")

// Set returns text with value at a path of keys, adding the objects that are missing. What it adds is plain JSON.
func Set(text string, value any, path ...string) (string, error) {
	root, err := parse(text)
	if err != nil {
		return "", err
	}
	eol := "\n"
	if strings.Contains(text, "\r\n") {
		eol = "\r\n"
	}
	if root.end == 0 {
		if strings.TrimPrefix(text, "\ufeff") != "" && !strings.HasSuffix(text, "\n") {
			text += eol
		}
		return Set(text+"{}"+eol, value, path...)
	}
	at, want := root, root.value.(map[string]any)
	for len(path) > 0 {
		object, ok := at.value.(map[string]any)
		if !ok {
			return "", errorAt(text, at.start, "the value that would hold "+path[0]+" is not an object")
		}
		i := at.find(path[0])
		if i >= 0 && len(path) > 1 && at.members[i].node.value != nil {
			at, path = at.members[i].node, path[1:]
			continue
		}
		for _, key := range slices.Backward(path[1:]) {
			value = map[string]any{key: value}
		}
		flat, err := json.Marshal(value)
		if err != nil {
			return "", err
		}
		decoded, err := (&parser{text: string(flat)}).value(0)
		if object[path[0]] = decoded.value; err != nil {
			return "", err
		}
		if i >= 0 {
			old := at.members[i].node
			return verified(text[:old.start]+string(flat)+text[old.end:], want)
		}
		return verified(insert(text, root, at, path[0], value, eol), want)
	}
	return "", errors.New("no key is named")
}

// insert adds a member at the end of an object: on a line of its own, unless the object is written on one line.
func insert(text string, root, object node, key string, value any, eol string) string {
	unit := "  "
	if len(root.members) > 0 {
		unit = cmp.Or(indentOf(text, root.members[0].start), unit)
	}
	end := len(strings.TrimRight(text[:object.end-1], blanks)) // after any comment
	head, tail, outer := text[:end], text[end:], indentOf(text, object.start)
	indent, trailing := outer+unit, ""
	oneLine := !strings.ContainsAny(text[object.start:object.end], "\r\n")
	if n := len(object.members); n > 0 {
		last := object.members[n-1]
		if indent = cmp.Or(indentOf(text, last.start), indent); last.comma >= 0 {
			trailing = ","
		} else {
			head = text[:last.node.end] + "," + text[last.node.end:end]
		}
	}
	name, _ := json.Marshal(key) // a string always encodes, and Set has encoded value
	if oneLine && len(root.members) > 0 && (len(object.members) > 0 || !strings.Contains(text[root.start:root.end], "\n")) {
		flat, _ := json.Marshal(value)
		return fmt.Sprintf("%s %s: %s%s%s", head, name, flat, trailing, tail)
	}
	if oneLine {
		tail = eol + outer + tail
	}
	lines, _ := json.MarshalIndent(value, indent, unit)
	return head + strings.ReplaceAll(fmt.Sprintf("\n%s%s: %s%s", indent, name, lines, trailing), "\n", eol) + tail
}

// indentOf returns the white space that begins the line at offset.
func indentOf(text string, offset int) string {
	line := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// Delete returns text without the value at a path of keys, and without the objects that held nothing else. Comments stay.
func Delete(text string, path ...string) (string, error) {
	root, err := parse(text)
	if err != nil {
		return "", err
	}
	object := root
	for depth, key := range path {
		i := object.find(key)
		if i < 0 {
			break
		}
		if depth < len(path)-1 {
			object = object.members[i].node
			continue
		}
		delete(object.value.(map[string]any), key)
		before := len(text)
		text = remove(text, object, i)
		if slices.ContainsFunc(object.members[:i], func(m member) bool { return m.key == key }) {
			return Delete(text, path...)
		}
		if text, err = verified(text, root.value); err != nil {
			return "", err
		}
		end := object.end - (before - len(text))
		if strings.Trim(text[object.start+1:end-1], blanks) != "" {
			break
		}
		return Delete(text[:object.start]+"{}"+text[end:], path[:depth]...)
	}
	return text, nil
}

// remove takes out one member of an object, with its comma and the white space before it.
func remove(text string, object node, i int) string {
	m := object.members[i]
	head, tail := text[:m.start], text[m.node.end:]
	if m.comma >= 0 {
		tail = text[m.node.end:m.comma] + text[m.comma+1:]
	} else if i > 0 {
		comma := object.members[i-1].comma
		head = text[:comma] + text[comma+1:m.start]
	}
	// A line break may end a comment, so it goes only if another follows.
	if strings.IndexAny(tail, "\r\n") == 0 {
		return strings.TrimRight(head, blanks) + tail
	}
	if bare := strings.TrimRight(head, " \t"); !strings.HasSuffix(bare, "\n") {
		return bare + tail
	}
	return head + strings.TrimLeft(tail, " \t")
}

// find returns the index of the last member with a key, or -1.
func (n node) find(key string) int {
	for i, m := range slices.Backward(n.members) {
		if m.key == key {
			return i
		}
	}
	return -1
}

// verified returns an edited text only if it parses to exactly what was wanted.
func verified(text string, want any) (string, error) {
	if got, err := parse(text); err != nil || !reflect.DeepEqual(got.value, want) {
		return "", errUnsafe
	}
	return text, nil
}
