package yamldoc

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"cairn/store/sys/lazy"
)

var (
	lineBreak = lazy.Regexp("\r\n|[\r\n\u0085\u2028\u2029]")
	quoted    = lazy.Regexp(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)
	nextComma = lazy.Regexp(`^[ \t]*,[ \t]*`)
	lastComma = lazy.Regexp(`,\s*$`)
	plainName = lazy.Regexp(`^\pL[\pL\pN_./-]*$`)
	keyword   = lazy.Regexp(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

// with returns the text with names added to the list.
func (d document) with(names []string) string {
	n := d.node
	switch {
	case n == nil || d.key == nil && !isFlow(n):
		indent := 0
		if n != nil && !IsNull(n) {
			indent = n.Column - 1
		}
		return d.insertLines(len(d.text), block(indent, d.missing, names))
	case IsNull(n) && n.Value == "" && !d.inFlow:
		return d.insertLines(d.nextLine(d.start(d.key)), block(d.key.Column+1, d.missing, names))
	case n.Kind == yaml.ScalarNode:
		value := flow(d.missing, slices.Concat(d.names, names))
		if strings.HasSuffix(d.text[:d.start(n)], ":") {
			value = " " + value
		}
		return d.splice(d.start(n), d.end(n), value)
	case n.Kind == yaml.MappingNode && !isFlow(n):
		return d.insertLines(d.nextLine(d.start(d.key)), block(n.Column-1, d.missing, names))
	case n.Kind == yaml.MappingNode:
		entry := d.missing[0] + ": " + flow(d.missing[1:], names)
		if len(n.Content) > 0 {
			entry += ", "
		}
		return d.splice(d.start(n)+1, d.start(n)+1, entry)
	case len(d.items) == 0:
		return d.splice(d.start(n)+1, d.start(n)+1, inline(names))
	}
	end := d.end(d.items[len(d.items)-1])
	if isFlow(n) {
		return d.splice(end, end, ", "+inline(names))
	}
	return d.insertLines(d.nextLine(end), block(n.Column-1, nil, names))
}

// without returns the text with item i taken out. A comment beside the item stays.
func (d document) without(i int) string {
	if i >= len(d.items) {
		return d.text
	}
	if d.node.Kind == yaml.ScalarNode {
		return d.splice(d.start(d.node), d.end(d.node), flow(nil, slices.Delete(slices.Clone(d.names), i, i+1)))
	}
	from, to := d.start(d.items[i]), d.end(d.items[i])
	line := strings.LastIndexAny(d.text[:from], "\r\n") + 1
	switch comma := nextComma().FindString(d.text[to:]); {
	case !isFlow(d.node):
		from = line + max(strings.IndexByte(d.text[line:from], '-'), 0)
		to = len(d.text) - len(strings.TrimLeft(d.text[to:], " \t"))
	case comma != "":
		to += len(comma)
	case i > 0:
		if previous := d.end(d.items[i-1]); lastComma().FindString(d.text[previous:from]) == d.text[previous:from] {
			return d.splice(previous, to, "")
		}
	}
	if next := d.nextLine(to); strings.TrimSpace(d.text[line:from]+d.text[to:next]) == "" {
		from, to = line, next
	}
	return d.splice(from, to, "")
}

func (d document) splice(from, to int, text string) string { return d.text[:from] + text + d.text[to:] }

// insertLines adds lines at the start of a line or the end of the text, ended as the others are.
func (d document) insertLines(at int, lines []string) string {
	eol := "\n"
	if i := strings.IndexAny(d.text, "\r\n"); i >= 0 {
		eol = lineBreak().FindString(d.text[i:])
	}
	if at > 0 && d.text[at-1] != '\n' && d.text[at-1] != '\r' {
		return d.splice(at, at, eol+strings.Join(lines, eol))
	}
	return d.splice(at, at, strings.Join(lines, eol)+eol)
}

func (d document) nextLine(at int) int {
	if found := lineBreak().FindStringIndex(d.text[at:]); found != nil {
		return at + found[1]
	}
	return len(d.text)
}

// start returns the offset of a node. The parser counts columns in characters.
func (d document) start(n *yaml.Node) int {
	at := 0
	for range n.Line - 1 {
		at = d.nextLine(at)
	}
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.text[at:])
		at += size
	}
	return at
}

// end returns the offset after a scalar. It is wrong for a folded one, which [SetList] then refuses.
func (d document) end(n *yaml.Node) int {
	at := d.start(n)
	if token := quoted().FindString(d.text[at:]); token != "" {
		return at + len(token)
	}
	return min(at+len(n.Value), len(d.text))
}

func block(indent int, keys, names []string) []string {
	var lines []string
	for _, key := range keys {
		lines = append(lines, strings.Repeat(" ", indent)+key+":")
		indent += 2
	}
	for _, name := range names {
		lines = append(lines, strings.Repeat(" ", indent)+"- "+scalar(name))
	}
	return lines
}

func flow(keys, names []string) string {
	if len(keys) == 0 {
		return "[" + inline(names) + "]"
	}
	return "{" + keys[0] + ": " + flow(keys[1:], names) + "}"
}

func inline(names []string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = scalar(name)
	}
	return strings.Join(items, ", ")
}

// scalar quotes whatever YAML 1.1, which Hermes reads, might take for something other than text.
func scalar(name string) string {
	if plainName().MatchString(name) && !keyword().MatchString(name) {
		return name
	}
	return strconv.Quote(name)
}
