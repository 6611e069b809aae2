package skills

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// headerFixes each correct one fault in valid front matter. They return the new text and what they did,
// which is "" if they found nothing to do.
var headerFixes = []func(headerText, Skill) (text, step string){
	dropRepeatedKey, addMissingField, quoteMisreadText, listScalar, nestCondition, quoteDate,
}

// headerText is front matter with its parse, whose positions guide edits of the text.
type headerText struct {
	text   string
	fields value
}

// offset returns where a node starts in the text.
func (h headerText) offset(node *yaml.Node) int {
	line, column := 1, 1
	for i, r := range h.text {
		if line == node.Line && column == node.Column {
			return i
		}
		if column++; r == '\n' {
			line, column = line+1, 1
		}
	}
	return len(h.text)
}

// replaceScalar replaces a scalar that is on one line. Any other is left as it is.
func (h headerText) replaceScalar(node *yaml.Node, spelling string) string {
	at := h.offset(node)
	for _, quote := range []string{"", `"`, "'"} {
		if rest, ok := strings.CutPrefix(h.text[at:], quote+node.Value+quote); ok {
			return h.text[:at] + spelling + rest
		}
	}
	return h.text
}

// without removes the first top-level field called key.
func (h headerText) without(key string) string {
	pairs := h.fields.node.Content
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i].Value != key {
			continue
		}
		end := len(h.text)
		if i+2 < len(pairs) {
			end = h.offset(pairs[i+2])
		}
		start, comments := h.offset(pairs[i]), ""
		for line := range strings.Lines(h.text[start:end]) {
			if line[0] == '#' {
				comments += line
			}
		}
		return h.text[:start] + comments + h.text[end:]
	}
	return h.text
}

// with adds a field at the end of keys, making the maps on the way that are missing.
func (h headerText) with(spelling string, keys ...string) string {
	parent := h.fields
	for len(keys) > 1 && parent.at(keys[0]).is(yaml.MappingNode) {
		parent, keys = parent.at(keys[0]), keys[1:]
	}
	if parent.at(keys[0]).node != nil {
		return h.text
	}
	if parent.node != nil && parent.node.Style&yaml.FlowStyle != 0 {
		at := min(h.offset(parent.node)+1, len(h.text))
		return h.text[:at] + strings.Join(keys, ": {") + ": " + spelling + strings.Repeat("}", len(keys)-1) + ", " + h.text[at:]
	}
	at, indent := len(h.text), ""
	if parent != h.fields {
		first := parent.node.Content[0]
		at, indent = h.offset(first), strings.Repeat(" ", first.Column-1)
	}
	lines := make([]string, len(keys))
	for depth, key := range keys {
		lines[depth] = strings.Repeat("  ", depth) + key + ":"
	}
	return h.text[:at] + strings.Join(lines, "\n"+indent) + " " + spelling + "\n" + indent + h.text[at:]
}

func yamlList(items []string) string {
	spelt := make([]string, len(items))
	for i, item := range items {
		spelt[i] = yamlScalar(item)
	}
	return "[" + strings.Join(spelt, ", ") + "]"
}

func dropRepeatedKey(h headerText, _ Skill) (text, step string) {
	repeated := repeatedKeys(h.fields)
	if len(repeated) == 0 {
		return "", ""
	}
	return h.without(repeated[0]), "keep only the last " + repeated[0]
}

func addMissingField(h headerText, s Skill) (text, step string) {
	switch {
	case h.fields.at("name").node == nil:
		return h.with(yamlScalar(s.Name), "name"), "add the folder's name as the name"
	case h.fields.at("description").node == nil && s.Description != "":
		return h.with(yamlScalar(s.Description), "description"), "add the first line as the description"
	}
	return "", ""
}

func quoteMisreadText(h headerText, _ Skill) (text, step string) {
	if name := h.fields.at("name"); name.is(yaml.ScalarNode) && !isString(name.node) {
		return h.replaceScalar(name.node, strconv.Quote(name.node.Value)), "quote the name"
	}
	description := h.fields.at("description")
	if !description.is(yaml.ScalarNode) || description.node.Style != 0 || description.node.LineComment == "" {
		return "", ""
	}
	line, _, _ := strings.Cut(h.text[h.offset(description.node):], "\n")
	whole := *description.node
	whole.Value = line
	return h.replaceScalar(&whole, strconv.Quote(strings.TrimSpace(line))), "quote the description, with what follows its #"
}

func listScalar(h headerText, _ Skill) (text, step string) {
	for _, key := range slices.Concat([]string{"platforms", "environments"}, conditionKeys) {
		v := h.fields.at(key)
		misread := !slices.Equal(v.items(), v.list())
		if slices.Contains(conditionKeys, key) {
			v = h.fields.at("metadata", "hermes", key)
			misread = v.is(yaml.ScalarNode)
		}
		if misread {
			return h.replaceScalar(v.node, yamlList(v.list())), "write " + key + " as a list"
		}
	}
	return "", ""
}

func nestCondition(h headerText, _ Skill) (text, step string) {
	for _, key := range conditionKeys {
		if names := h.fields.at(key).list(); len(names) > 0 && h.fields.at("metadata", "hermes", key).node == nil {
			rest := headerText{text: h.without(key)}
			rest.fields, _ = parseYAML(rest.text) // the caller checks the result
			return rest.with(yamlList(names), "metadata", "hermes", key), "move " + key + " under metadata.hermes"
		}
	}
	return "", ""
}

func quoteDate(h headerText, _ Skill) (text, step string) {
	for pending := []*yaml.Node{h.fields.at("metadata").node}; len(pending) > 0 && pending[0] != nil; pending = pending[1:] {
		node := pending[0]
		if node.ShortTag() == "!!timestamp" {
			return h.replaceScalar(node, strconv.Quote(node.Value)), "quote the date " + node.Value
		}
		pending = append(pending, node.Content...)
	}
	return "", ""
}
