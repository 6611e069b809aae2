package hermes

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/yamldoc"
)

const configFile = "config.yaml"

func checkConfig(r *checkup.Report) {
	const name = "config.agent"
	if encoding := checkup.EncodingOf(r.Home.ConfigPath()); checkup.NotUTF8(encoding) {
		r.Fail(name, "%s is not UTF-8 (it reads as %s), so Hermes ignores all of it", configFile, encoding).Hintf("save it as UTF-8 in an editor")
	}
	if root := r.ReadYAML(name, configFile); root != nil {
		checkTags(r, root)
		checkKeys(r, root, "")
		for _, key := range store.ConfigKeys {
			if node := yamldoc.Lookup(root, key.Path); node != nil && (node.ShortTag() != "!!null" || key.Kind == store.LimitKey) {
				checkValue(r, key, node)
			}
		}
	}
	r.Pass(name, "No mistakes in the agent's config.yaml")
}

// checkTags finds the tags, such as !include, that make Hermes's parser reject the file.
func checkTags(r *checkup.Report, node *yaml.Node) {
	const known = "! !!str !!int !!float !!bool !!null !!map !!seq !!set !!omap !!pairs !!binary !!timestamp !!merge"
	if node.Style&yaml.TaggedStyle != 0 && !slices.Contains(strings.Fields(known), node.ShortTag()) {
		r.Fail("config.agent", "%s line %d has a tag that Hermes does not know, so it ignores all of the file", configFile, node.Line).
			Hintf("put a value that starts with ! in quotes, or remove the tag")
	}
	for _, child := range node.Content {
		checkTags(r, child)
	}
}

// checkKeys finds the misspelt or misplaced keys of a section. Other unknown keys are ignored,
// since they may belong to a newer Hermes.
func checkKeys(r *checkup.Report, node *yaml.Node, section string) {
	for pair := range slices.Chunk(node.Content, 2) {
		name := pair[0].Value
		if key, ok := store.KnownKey(section, name); ok {
			if key.Kind == store.SectionKey && pair[1].Kind == yaml.MappingNode {
				checkKeys(r, pair[1], name)
			}
		} else if i := slices.IndexFunc(store.ConfigKeys, func(k store.ConfigKey) bool { return k.Resembles(section, name) }); i >= 0 {
			meant := store.ConfigKeys[i].Path
			r.Warn("config.agent", "%s line %d has a key that Hermes ignores; it looks like %s, misspelt or misplaced", configFile, pair[0].Line, meant).
				Hintf("write it as %s", strings.Replace(meant, ".", ": and, indented below that, ", 1)+":")
		}
	}
}

func checkValue(r *checkup.Report, s store.ConfigKey, node *yaml.Node) {
	const name = "config.agent"
	at := fmt.Sprintf("%s line %d: %s", configFile, node.Line, s.Path)
	word := strings.ToLower(node.Value)
	switch {
	case s.Kind == store.SectionKey && node.Kind != yaml.MappingNode:
		r.Warn(name, "%s should hold keys and values", at).Hintf("put its settings on indented lines below it")
	case s.Kind == store.LimitKey && !isNumber(node):
		f := r.Fail(name, "%s is %s, not a number, so Hermes starts with no memory", at, describeType(node)).
			Hintf("write a plain number, with no quotes, comma or variable")
		edit := func(data []byte) []byte { return unquote(data, s.Path) }
		data, err := store.ReadFile(r.Home.ConfigPath())
		if err == nil && !checkup.NotUTF8(store.Decode(data).Encoding) && edit(data) != nil {
			f.Offer(checkup.Fix{File: configFile, Edit: edit}, "Take the quotes off %s in %s", s.Path, configFile)
		}
	case s.Kind == store.LimitKey && (word == "0" || strings.HasPrefix(word, "-")):
		r.Warn(name, "%s leaves no room for any entry; it does not mean unlimited", at).Hintf("write the number of characters to allow")
	case s.Kind == store.NumberKey && !isNumber(node):
		r.Warn(name, "%s is %s, not a number", at, describeType(node)).Hintf("write a plain number, with no quotes, comma or variable")
	case (s.Kind == store.NumberKey || s.Kind == store.LimitKey) && store.UnclearNumber(node.Value):
		r.Warn(name, "%s can be read in two ways: to Hermes 010 is 8, and 1.000 is 1", at).Hintf("write it with no leading zero or point")
	case s.Kind == store.SwitchKey && !isBool(node):
		r.Warn(name, "%s is %s, which Hermes may take for true whatever it says", at, describeType(node)).
			Hintf("write true or false, with no quotes")
	case s.Kind == store.ListKey && node.Kind == yaml.ScalarNode && strings.HasPrefix(word, "[") &&
		(s.Path != "skills.disabled" || !r.Home.Dialect().QuotedLists):
		r.Warn(name, "%s is a list inside a string, which Hermes ignores", at).Hintf("remove the outer quotes")
	case s.Choices != "" && !slices.Contains(strings.Fields(s.Choices), word):
		r.Warn(name, "%s is not one of its choices", at).Hintf("write one of: %s", strings.ReplaceAll(s.Choices, " ", ", "))
	}
}

// isNumber reports whether Hermes reads node as a number. In YAML 1.1 a float needs a point, and its
// exponent a sign.
func isNumber(node *yaml.Node) bool {
	if node.ShortTag() != "!!float" {
		return node.ShortTag() == "!!int"
	}
	_, exponent, scientific := strings.Cut(strings.ToLower(node.Value), "e")
	return strings.Contains(node.Value, ".") && (!scientific || strings.ContainsAny(exponent, "+-"))
}

// isBool reports whether Hermes reads node as the true or false that it says. Any quoted word is true.
func isBool(node *yaml.Node) bool {
	switch strings.ToLower(node.Value) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return node.Style == 0
	default:
		return false
	}
}

// describeType says which type Hermes gives a value, without quoting the value.
func describeType(node *yaml.Node) string {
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

// unquote returns a configuration with the quotes taken off the whole number at key, and every
// other byte as it was. It returns nil if there are no such quotes.
func unquote(data []byte, key string) []byte {
	text := strings.TrimPrefix(string(data), checkup.BOM)
	root, _ := yamldoc.ParseSingle(text) // nothing is found in what cannot be parsed
	node := yamldoc.Lookup(root, key)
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
			root, _ = yamldoc.ParseSingle(result)
			if now := yamldoc.Lookup(root, key); now != nil && now.ShortTag() == "!!int" && now.Value == node.Value {
				return []byte(result)
			}
		}
	}
	return nil
}
