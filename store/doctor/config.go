package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/yamldoc"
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
	case len(text.Text) > yamldoc.MaxBytes:
		e.warn(name, "%s is over %d MiB, and was not checked", file, yamldoc.MaxBytes>>20).
			next("look in an editor for what has made it so large")
		return nil
	case hermes && undecodable(text.Encoding):
		e.fail(name, "%s is not UTF-8 (it reads as %s), so Hermes ignores all of it", file, text.Encoding).next("save it as UTF-8 in an editor")
	}
	root, err := yamldoc.ParseSingle(text.Text)
	_, pastLimit := errors.AsType[yamldoc.LimitError](err)
	switch {
	case pastLimit:
		e.fail(name, "cairn ignores %s, as %v", file, err).next("simplify it in an editor")
	case err != nil:
		var line int
		if _, err := fmt.Sscanf(err.Error(), "yaml: line %d:", &line); err == nil {
			file += fmt.Sprintf(", near line %d,", line)
		}
		e.fail(name, "%s has a YAML syntax error, so all of it is ignored", file).
			next("correct it: indent with spaces, and quote a value that holds a colon or brackets")
	case root == nil || root.ShortTag() == "!!null":
	case root.Kind != yaml.MappingNode:
		e.fail(name, "%s does not hold keys and values, so all of it is ignored", file).next("write each setting as key: value")
	default:
		e.checkRepeats(name, file, root)
		return root
	}
	return nil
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

// keyName returns words for a key. One that is not Hermes's may be the person's own text.
func keyName(key string) string {
	if slices.ContainsFunc(store.ConfigKeys, func(k store.ConfigKey) bool { return k.Name() == key }) {
		return "the key " + key
	}
	return "the key"
}

// checkKeys looks in a section for keys that were meant to be one of Hermes's. Any other key that
// it does not know may be from a newer Hermes, and is let be.
func (e *exam) checkKeys(node *yaml.Node, section string) {
	for pair := range slices.Chunk(node.Content, 2) {
		name := pair[0].Value
		if key, ok := store.KnownKey(section, name); ok {
			if key.Kind == store.SectionKey && pair[1].Kind == yaml.MappingNode {
				e.checkKeys(pair[1], name)
			}
		} else if i := slices.IndexFunc(store.ConfigKeys, func(k store.ConfigKey) bool { return k.Resembles(section, name) }); i >= 0 {
			meant := store.ConfigKeys[i].Path
			e.warn("config.agent", "%s line %d has a key that Hermes ignores; it looks like %s, misspelt or misplaced", configFile, pair[0].Line, meant).
				next("write it as %s", strings.Replace(meant, ".", ": and, indented below that, ", 1)+":")
		}
	}
}
