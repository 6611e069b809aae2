package hermes

import (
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
