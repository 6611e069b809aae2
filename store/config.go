package store

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store/sys/lazy"
	"cairn/store/yamldoc"
)

// settingsFormat is the newest version of cairn's own config.yaml that this build understands.
const settingsFormat = 1

var (
	variable        = lazy.Regexp(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)
	thousands       = lazy.Regexp(`^\d{1,3}(,\d{3})+$`)
	ambiguousNumber = lazy.Regexp(`^[-+]?(0+[1-7][0-7]+|[1-9]\d{0,2}\.\d{3})$`)
)

// Config is a YAML configuration, read as leniently as Hermes reads its own. Keys are dotted paths
// such as "memory.memory_char_limit". A value that is absent or unusable gives the fallback, and
// an unusable one adds to [Config.Warnings], so a Config is not for concurrent use. A step that must
// not run on a fallback asks [Config.Doubt] first.
type Config struct {
	layers   []layer // a later one wins
	env      Env
	home     Home // whose agent reads it; unset for cairn's own settings
	warnings []string
	unread   []string // why a file gave no layer
}

type layer struct {
	path string
	text string
	root *yaml.Node
}

// Config reads the agent's config.yaml, and over it the administrator's, if there is one.
func (h Home) Config() *Config {
	managed := cmp.Or(os.Getenv("HERMES_MANAGED_DIR"), "/etc/hermes")
	c := readConfig(h.Env(), h.ConfigPath(), filepath.Join(managed, "config.yaml"))
	c.home = h
	return c
}

// Settings reads cairn's own config.yaml, in [Home.Own].
func (h Home) Settings() *Config {
	c := readConfig(h.Env(), h.Own("config.yaml"))
	if format := c.Int("format", settingsFormat); format > settingsFormat {
		c.warnf("%s is in format %d, from a newer cairn, and is ignored; upgrade cairn", h.Own("config.yaml"), format)
		c.layers, c.unread = nil, []string{h.Own("config.yaml") + " is from a newer cairn"}
	}
	return c
}

func readConfig(env Env, paths ...string) *Config {
	c := &Config{env: env}
	for _, path := range paths {
		text, err := ReadText(path)
		var root *yaml.Node
		if err == nil {
			root, err = yamldoc.Parse(text.Text)
		}
		switch {
		case missing(err):
		case err != nil:
			c.unread = append(c.unread, fmt.Sprintf("%s cannot be read (%v)", path, err))
		case root == nil || yamldoc.IsNull(root):
		case root.Kind != yaml.MappingNode:
			c.unread = append(c.unread, path+" does not hold keys and values")
		default:
			c.layers = append(c.layers, layer{path, text.Text, root})
		}
	}
	for _, cause := range c.unread {
		c.warnf("%s, so the defaults apply; correct the file", cause)
	}
	return c
}

// Warnings lists what was wrong with the files, and with the values asked for so far.
func (c *Config) Warnings() []string { return c.warnings }

func (c *Config) warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}

// Has reports whether key has a value.
func (c *Config) Has(key string) bool {
	node, _ := c.find(key)
	return node != nil
}

// IsText reports whether Hermes takes the value at key for text, as it does a number or a switch
// that is quoted or comes from a ${VARIABLE}.
func (c *Config) IsText(key string) bool {
	node, _ := c.find(key)
	if node == nil || node.ShortTag() != "!!str" {
		return false
	}
	return node.Style != 0 || !slices.Contains([]string{"yes", "no", "on", "off"}, strings.ToLower(node.Value))
}

// String returns the scalar at key, with each ${VARIABLE} that is set expanded.
func (c *Config) String(key, fallback string) string {
	if node, _ := c.find(key); node != nil && node.Kind == yaml.ScalarNode {
		return c.expand(node.Value)
	}
	return fallback
}

// Int returns the whole number at key. 1_500, 1,500 and 0x10 are numbers; 0365 and 1.000 are unusable,
// since they can be read in two ways.
func (c *Config) Int(key string, fallback int) int {
	return parsed(c, key, fallback, wantNumber, parseInt)
}

// Bool returns the switch at key. As in YAML 1.1, yes, no, on and off are booleans.
func (c *Config) Bool(key string, fallback bool) bool {
	return parsed(c, key, fallback, wantSwitch, parseBool)
}

const (
	wantNumber = "a whole number, with no leading zero or point"
	wantSwitch = "true or false"
)

// UnclearNumber reports whether YAML and a person may read s as different numbers.
func UnclearNumber(s string) bool { return ambiguousNumber().MatchString(s) }

func parseInt(s string) (int, bool) {
	if s = strings.ReplaceAll(s, "_", ""); UnclearNumber(s) {
		return 0, false
	}
	if thousands().MatchString(s) {
		s = strings.ReplaceAll(s, ",", "")
	}
	if n, err := strconv.ParseInt(s, 0, 0); err == nil {
		return int(n), true
	}
	n, err := strconv.ParseFloat(s, 64)
	return int(n), err == nil && n == float64(int(n))
}

func parseBool(s string) (value, ok bool) {
	s = strings.ToLower(s)
	on := slices.Contains([]string{"true", "yes", "on", "1"}, s)
	return on, on || slices.Contains([]string{"false", "no", "off", "0"}, s)
}

func (c *Config) scalar(node *yaml.Node) string { return strings.TrimSpace(c.expand(node.Value)) }

func parsed[T any](c *Config, key string, fallback T, want string, parse func(string) (T, bool)) T {
	node, path := c.find(key)
	if node == nil {
		return fallback
	}
	value, ok := parse(c.scalar(node))
	if !ok {
		c.warnf("%s line %d: %s should be %s; using %v", path, node.Line, key, want, fallback)
		return fallback
	}
	return value
}

// Strings returns the list at key. A lone scalar is a list of one, unless it spells out a list.
func (c *Config) Strings(key string) []string {
	node, path := c.find(key)
	if node == nil {
		return nil
	}
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	} else if list := quotedList(node); list != nil {
		if !c.home.Dialect().QuotedLists || !strings.Contains(key, "disabled") {
			c.warnf("%s line %d: %s is a list inside a string, which Hermes ignores; remove the outer quotes", path, node.Line, key)
		}
		items = list.Content
	}
	var values []string
	room := expansionBudget(maxExpanded)
	for _, item := range items {
		item = yamldoc.Resolve(item)
		text, ok := itemText(item)
		if !ok {
			c.warnf("%s line %d: %s should be a list of texts; what is not one is left out", path, node.Line, key)
		}
		if value := strings.TrimSpace(c.expandWithin(&room, text)); value != "" && !yamldoc.IsNull(item) {
			values = append(values, value)
		}
	}
	return values
}

// quotedList returns the list that a scalar spells out, or nil.
func quotedList(node *yaml.Node) *yaml.Node {
	if !strings.HasPrefix(node.Value, "[") {
		return nil
	}
	if list, _ := yamldoc.Parse(node.Value); list != nil && list.Kind == yaml.SequenceNode {
		return list
	}
	return nil
}

// itemText returns the text of a list's item. To YAML a bare {name} is a map, but to the person
// who wrote it, it is a placeholder.
func itemText(item *yaml.Node) (string, bool) {
	if item.Kind == yaml.MappingNode && item.Style == yaml.FlowStyle && len(item.Content) == 2 && yamldoc.IsNull(item.Content[1]) {
		return "{" + item.Content[0].Value + "}", true
	}
	return item.Value, item.Kind == yaml.ScalarNode
}

// expand replaces each ${NAME} that is set, and leaves the others as they are.
func (c *Config) expand(s string) string { return c.expandWithin(new(expansionBudget(maxExpanded)), s) }

func (c *Config) expandWithin(room *expansionBudget, s string) string {
	return variable().ReplaceAllStringFunc(s, func(ref string) string {
		if value, ok := c.env.Lookup(ref[2 : len(ref)-1]); ok && room.take(value) {
			return value
		}
		return ref
	})
}

// find returns the value at key and the file that gave it, or nil.
func (c *Config) find(key string) (*yaml.Node, string) {
	for _, l := range slices.Backward(c.layers) {
		if node := yamldoc.Lookup(l.root, key); node != nil && !yamldoc.IsNull(node) {
			return node, l.path
		}
	}
	return nil, ""
}

// Source returns the path of the file that sets key, or "" if none does.
func (c *Config) Source(key string) string {
	_, file := c.find(key)
	return file
}
