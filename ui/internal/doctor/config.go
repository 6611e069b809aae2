package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/sys/yamllimit"
	"cairn/themes"
)

const configFile = "config.yaml"

func (e *exam) checkConfig() {
	if !e.Home.Sero() {
		if root := e.readConfig("config.agent", configFile, true); root != nil {
			e.checkTags(root)
			e.checkKeys(root, "")
			e.checkValues(root)
		}
		e.pass("config.agent", "No mistakes in the agent's config.yaml")
	}
	const name, file = "config.cairn", "cairn/config.yaml"
	if e.readConfig(name, file, false) == nil {
		return
	}
	settings := e.Home.Settings()
	if len(settings.Warnings()) > 0 {
		e.warn(name, "%s states a format that this cairn does not know", file).next("upgrade cairn, or remove the key format")
	}
	if _, err := themes.Parse(strings.ToLower(settings.String("theme", string(themes.Auto)))); err != nil {
		e.warn(name, "theme in %s is not one of cairn's", file).next("write auto, dark, light or mono")
	}
	e.pass(name, "No mistakes in %s", file)
}

// readConfig reports what is wrong with a YAML file as such, and returns its keys, or nil. Hermes,
// unlike cairn, reads only UTF-8.
func (e *exam) readConfig(name, file string, hermes bool) *yaml.Node {
	text, err := store.ReadText(e.Home.Path(file))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		e.unreadable(name, file, err)
		return nil
	case len(text.Text) > yamllimit.MaxBytes:
		e.warn(name, "%s is over %d MiB, and was not checked", file, yamllimit.MaxBytes>>20).next("look in an editor for what has made it so large")
		return nil
	case hermes && undecodable(text.Encoding):
		e.fail(name, "%s is not UTF-8 (it reads as %s), so Hermes ignores all of it", file, text.Encoding).next("save it as UTF-8 in an editor")
	}
	root, err := parseConfig(text.Text)
	_, pastLimit := errors.AsType[yamllimit.Error](err)
	switch {
	case pastLimit:
		e.fail(name, "cairn ignores %s, as %v", file, err).next("simplify it in an editor")
	case err != nil:
		var line int
		if _, err := fmt.Sscanf(err.Error(), "yaml: line %d:", &line); err == nil {
			file += fmt.Sprintf(", near line %d,", line)
		}
		e.fail(name, "%s has a YAML syntax error, so all of it is ignored", file).next("correct it: indent with spaces, and quote a value that holds a colon or brackets")
	case root == nil || root.ShortTag() == "!!null":
	case root.Kind != yaml.MappingNode:
		e.fail(name, "%s does not hold keys and values, so all of it is ignored", file).next("write each setting as key: value")
	default:
		e.checkRepeats(name, file, root)
		return root
	}
	return nil
}

// parseConfig returns the one document in text, or nil if there is none.
func parseConfig(text string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var doc, second yaml.Node
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	switch err := decoder.Decode(&second); {
	case errors.Is(err, io.EOF):
		return doc.Content[0], yamllimit.Check(doc.Content[0])
	case err != nil:
		return nil, err
	default:
		return nil, fmt.Errorf("yaml: line %d: a second document", second.Line)
	}
}

func (e *exam) checkRepeats(name, file string, node *yaml.Node) {
	first := map[string]int{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode && child.Value != "<<" {
			if line, ok := first[child.Value]; ok {
				e.warn(name, "%s line %d repeats %s of line %d, and only the last counts", file, child.Line, keyName(child.Value), line).
					next("merge the two into one")
			}
			first[child.Value] = child.Line
		}
		e.checkRepeats(name, file, child)
	}
}

// lookup returns the value at a dotted key, or nil. The last of repeated keys counts.
func lookup(node *yaml.Node, key string) *yaml.Node {
	for name := range strings.SplitSeq(key, ".") {
		if node == nil || node.Kind != yaml.MappingNode {
			return nil
		}
		node = member(node, name, map[*yaml.Node]bool{})
	}
	return node
}

// member returns the value of a mapping's key, be it its own or one that << merges in, or nil.
func member(mapping *yaml.Node, name string, seen map[*yaml.Node]bool) (value *yaml.Node) {
	if seen[mapping] || mapping.Kind != yaml.MappingNode {
		return nil
	}
	seen[mapping] = true
	var merged []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch node := cmp.Or(pair[1].Alias, pair[1]); {
		case pair[0].Value == name:
			value = node
		case pair[0].Value == "<<" && node.Kind == yaml.SequenceNode:
			merged = append(merged, node.Content...)
		case pair[0].Value == "<<":
			merged = append(merged, node)
		}
	}
	for _, other := range merged {
		if value == nil {
			value = member(cmp.Or(other.Alias, other), name, seen)
		}
	}
	return value
}

// checkTags finds the tags, such as !include, at which Hermes's parser gives up.
func (e *exam) checkTags(node *yaml.Node) {
	const known = "! !!str !!int !!float !!bool !!null !!map !!seq !!set !!omap !!pairs !!binary !!timestamp !!merge"
	if node.Style&yaml.TaggedStyle != 0 && !slices.Contains(strings.Fields(known), node.ShortTag()) {
		e.fail("config.agent", "%s line %d has a tag that Hermes does not know, so it ignores all of the file", configFile, node.Line).
			next("put a value that starts with ! in quotes, or remove the tag")
	}
	for _, child := range node.Content {
		e.checkTags(child)
	}
}

func (e *exam) checkValues(root *yaml.Node) {
	const name = "config.agent"
	for _, s := range settings {
		node := lookup(root, s.key)
		if node == nil || node.ShortTag() == "!!null" && s.kind != limit {
			continue
		}
		at := fmt.Sprintf("%s line %d: %s", configFile, node.Line, s.key)
		word := strings.ToLower(node.Value)
		_, exponent, scientific := strings.Cut(word, "e") // YAML 1.1 asks for its sign
		isNumber := node.ShortTag() == "!!int" || node.ShortTag() == "!!float" && strings.Contains(word, ".") && (!scientific || strings.ContainsAny(exponent, "+-"))
		isFalse, isTrue := slices.Contains([]string{"false", "no", "off", "0"}, word), slices.Contains([]string{"true", "yes", "on", "1"}, word)
		switch {
		case s.kind == dead:
			e.warn(name, "%s is no longer read by Hermes", at).next("remove that line")
		case s.kind == section && node.Kind != yaml.MappingNode:
			e.warn(name, "%s should hold keys and values", at).next("put its settings on indented lines below it")
		case s.kind == limit && !isNumber:
			f := e.fail(name, "%s is %s, not a number, so Hermes starts with no memory", at, nature(node)).next("write a plain number, with no quotes, comma or variable")
			e.offerUnquoting(f, s.key)
		case s.kind == limit && (word == "0" || strings.HasPrefix(word, "-")):
			e.warn(name, "%s leaves no room for any entry; it does not mean unlimited", at).next("write the number of characters to allow")
		case s.kind == whole && !isNumber:
			e.warn(name, "%s is %s, not a number", at, nature(node)).next("write a plain number, with no quotes, comma or variable")
		case s.kind == toggle && !isTrue && (!isFalse || node.Style != 0):
			e.warn(name, "%s is %s, which Hermes may take for true whatever it says", at, nature(node)).next("write true or false, with no quotes")
		case s.kind == list && node.Kind == yaml.ScalarNode && strings.HasPrefix(word, "["):
			e.warn(name, "%s is a list inside a string, which Hermes ignores", at).next("remove the outer quotes")
		case s.words != "" && !slices.Contains(strings.Fields(s.words), word):
			e.warn(name, "%s is not one of its choices", at).next("write one of: %s", strings.ReplaceAll(s.words, " ", ", "))
		}
	}
}

// nature says what Hermes takes a value for, without the value.
func nature(node *yaml.Node) string {
	switch {
	case node.Kind != yaml.ScalarNode:
		return "a list or a map"
	case node.ShortTag() == "!!null":
		return "empty"
	case strings.Contains(node.Value, "${"):
		return "text from a ${VARIABLE}"
	case node.Style != 0:
		return "quoted text"
	default:
		return "text"
	}
}

// unquoted returns a configuration with the quotes taken off the whole number at key, and every
// other byte as it was. It returns nil if there are no such quotes.
func unquoted(data []byte, key string) []byte {
	text := strings.TrimPrefix(string(data), byteOrderMark)
	root, _ := parseConfig(text) // nothing is found in what cannot be parsed
	node := lookup(root, key)
	if node == nil || node.Value == "" || node.Value[0] == '0' || strings.Trim(node.Value, "0123456789") != "" {
		return nil
	}
	lines := strings.SplitAfter(text, "\n")
	if node.Line > len(lines) || node.Column > len([]rune(lines[node.Line-1])) {
		return nil
	}
	at := len(data) - len(text) + len(strings.Join(lines[:node.Line-1], "")) + len(string([]rune(lines[node.Line-1])[:node.Column-1]))
	for _, quote := range []string{`"`, `'`} {
		if rest, ok := strings.CutPrefix(string(data[min(at, len(data)):]), quote+node.Value+quote); ok {
			result := string(data[:at]) + node.Value + rest
			root, _ = parseConfig(result)
			if now := lookup(root, key); now != nil && now.ShortTag() == "!!int" && now.Value == node.Value {
				return []byte(result)
			}
		}
	}
	return nil
}
