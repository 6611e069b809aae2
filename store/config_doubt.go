package store

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store/yamldoc"
)

// Doubt returns a BadArguments error if the setting at one of paths is ambiguous: a file cannot be read, a similar key is
// misspelt or misplaced, the key is repeated, or its value can be read in two ways. Code that deletes data, or that a setting
// protects, calls it first. The paths are those of [ConfigKeys]; with none, only the files are checked.
func (c *Config) Doubt(paths ...string) error {
	if len(c.unread) > 0 {
		return Errorf(BadArguments, "%s", c.unread[0]).Hintf("correct the file; `cairn doctor` says how")
	}
	for _, l := range c.layers {
		if _, err := yamldoc.ParseSingle(strings.TrimSuffix(strings.TrimSpace(l.text), "\n---")); err != nil {
			return Errorf(BadArguments, "%s cannot be read whole (%v)", l.path, err).Hintf("remove the --- line between the settings")
		}
		for _, path := range paths {
			key := ConfigKey{Path: path}
			if known, ok := KnownKey(key.section(), key.Name()); ok {
				key = known
			}
			if line, cause := c.findAmbiguity(l.root, "", key, l.root); cause != "" {
				return Errorf(BadArguments, "%s line %d: %s", l.path, line, cause).
					Hintf("write it once, as %s: VALUE", strings.Replace(path, ".", ": and, indented below that, ", 1))
			}
		}
	}
	return nil
}

// findAmbiguity returns the first reason why key is ambiguous in one section of the file at root, and its line.
func (c *Config) findAmbiguity(mapping *yaml.Node, section string, key ConfigKey, root *yaml.Node) (line int, cause string) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		name, value := pair[0].Value, yamldoc.Resolve(pair[1])
		_, known := KnownKey(section, name)
		line = pair[0].Line
		switch {
		case section == key.section() && name == key.Name():
			cause = c.valueAmbiguity(key, value, yamldoc.Lookup(root, key.Path))
		case section == "" && name == key.section() && value.Kind != yaml.MappingNode && !yamldoc.IsNull(value):
			cause = name + " should hold keys and values"
		case !known && (key.Resembles(section, name) || c.isRelatedKey(key, section, name)):
			typed := strings.TrimPrefix(section+"."+name, ".")
			cause = fmt.Sprintf("%.60q is ignored, and looks like %s misspelt or misplaced", typed, key.Path)
		case value.Kind == yaml.MappingNode && section == "":
			line, cause = c.findAmbiguity(value, name, key, root)
		case pair[1].Kind == yaml.MappingNode && section == key.section(): // merged in, or indented too far
			line, cause = c.findAmbiguity(value, section, key, root)
		}
		if cause != "" {
			return line, cause
		}
	}
	if used := yamldoc.Lookup(root, key.Path); mapping == root && used != nil { // it may come from an alias
		return used.Line, c.valueAmbiguity(key, used, used)
	}
	return 0, ""
}

// isRelatedKey reports whether name looks like an attempt to set key, such as retention_months for retention_days.
func (c *Config) isRelatedKey(key ConfigKey, section, name string) bool {
	return key.topic != "" && section == key.section() && strings.Contains(letters(name), key.topic) && !c.Has(key.Path)
}

// valueAmbiguity describes what is ambiguous about a value of key. used is the value that takes effect.
func (c *Config) valueAmbiguity(key ConfigKey, value, used *yaml.Node) string {
	text := c.scalar(value)
	_, number := parseInt(text)
	_, boolean := parseBool(text)
	switch {
	case used == nil || used.Value != value.Value:
		return key.Path + " is ignored here, because it or its section is given again or wrongly indented"
	case (key.Kind == NumberKey || key.Kind == LimitKey) && !number:
		return fmt.Sprintf("%s is %.20q, and should be %s", key.Path, value.Value, wantNumber)
	case key.Kind == SwitchKey && !boolean:
		return fmt.Sprintf("%s is %.20q, and should be %s", key.Path, value.Value, wantSwitch)
	case key.Choices != "" && !slices.Contains(strings.Fields(key.Choices), strings.ToLower(text)):
		return fmt.Sprintf("%s is %.20q, and should be one of: %s", key.Path, value.Value, key.Choices)
	default:
		return ""
	}
}
