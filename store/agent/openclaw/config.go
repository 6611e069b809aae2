package openclaw

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/files"
	"cairn/store/jsondoc"
	"cairn/store/sys/lazy"
)

const (
	configFile        = "openclaw.json"
	configVariable    = "OPENCLAW_CONFIG_PATH"
	workspaceVariable = "OPENCLAW_WORKSPACE_DIR"
	includeKey        = "$include"
	maxIncludeDepth   = 10
	mainAgent         = "main"
)

type object = map[string]any

// get returns the value of type T at a path of keys, or its zero value.
func get[T any](v any, path ...string) T {
	for _, key := range path {
		fields, _ := v.(object)
		v = fields[key]
	}
	found, _ := v.(T)
	return found
}

// stringList returns the strings of a list, or a lone string as a list.
func stringList(v any) (list []string) {
	if text, ok := v.(string); ok {
		return []string{text}
	}
	for _, item := range get[[]any](v) {
		list = append(list, stringList(item)...)
	}
	return list
}

// positiveOr returns v if it is a positive number, and otherwise fallback.
func positiveOr(v any, fallback int) int {
	if n, _ := get[json.Number](v).Float64(); n >= 1 {
		return int(min(n, 1<<30))
	}
	return fallback
}

// config is OpenClaw's settings, as they apply to one of its agents. The values hold keys, so none may be shown.
type config struct {
	home   store.Home
	user   string   // what ~ means
	paths  []string // the file, and those that it includes
	values object
	err    error

	agents    map[string]object // by id
	owner     string            // the agent that has the usual workspace, or ""
	agentID   string            // the one whose workspace holds the project, or else the default one
	workspace string            // of that agent
}

func readConfig(home store.Home) *config {
	c := &config{home: home, user: userDir()}
	if home.Sealed {
		c.user = filepath.Dir(home.Dir)
	}
	c.values = c.readFile(cmp.Or(c.pathVariable(configVariable), home.Path(configFile)), nil)
	c.readAgents()
	ids := slices.Sorted(maps.Keys(c.agents))
	c.agentID = cmp.Or(c.owner, c.systemAgent())
	if c.agents[c.agentID] == nil {
		c.agentID = ids[max(slices.Index(ids, mainAgent), 0)]
	}
	nearest := ""
	for _, id := range append([]string{c.agentID}, ids...) {
		dir := store.ResolveSymlinks(c.workspaceOf(id))
		if files.Within(dir, store.ResolveSymlinks(home.Project)) && len(dir) > len(nearest) {
			c.agentID, nearest = id, dir
		}
	}
	c.workspace = c.workspaceOf(c.agentID)
	return c
}

var errIncludeLoop = errors.New("its $include files form a loop")

// fault says what is wrong with the settings, and quotes none of them.
func (c *config) fault() string {
	if _, syntax := errors.AsType[jsondoc.SyntaxError](c.err); syntax || errors.Is(c.err, errIncludeLoop) {
		return c.err.Error()
	}
	return checkup.Cause(c.err)
}

// pathVariable returns the path in an environment variable, if that applies to the home.
func (c *config) pathVariable(name string) string {
	if c.home.Sealed || getenv(name) == "" || !isLocated(c.home.Dir) {
		return ""
	}
	return absolute(getenv(name), c.user)
}

// readFile parses a file with what it includes. The files in above are those that include it.
func (c *config) readFile(path string, above []string) object {
	if len(above) > maxIncludeDepth || slices.Contains(above, path) {
		c.err = cmp.Or(c.err, errIncludeLoop)
		return nil
	}
	c.paths = append(c.paths, path)
	text, err := store.ReadText(path)
	var values object
	if text.Encoding == store.UTF16 {
		err = jsondoc.SyntaxError{Line: 1, Cause: "it is in UTF-16, and must be saved as UTF-8"}
	} else if err == nil {
		values, err = jsondoc.Parse(text.Text)
	}
	if len(above) > 0 || !errors.Is(err, fs.ErrNotExist) {
		c.err = cmp.Or(c.err, err)
	}
	return c.include(values, append(slices.Clip(above), path))
}

// include puts the files that each $include names under the object that holds it.
func (c *config) include(values object, above []string) object {
	for key, value := range values {
		if inner, ok := value.(object); ok {
			values[key] = c.include(inner, above)
		}
	}
	merged := object{}
	for _, path := range stringList(values[includeKey]) {
		merge(merged, c.readFile(files.Abs(filepath.Dir(above[len(above)-1]), path), above))
	}
	delete(values, includeKey)
	merge(merged, values)
	return merged
}

func merge(into, from object) {
	for key, value := range from {
		if old, inner := get[object](into, key), get[object](value); old != nil && inner != nil {
			merge(old, inner)
		} else {
			into[key] = value
		}
	}
}

// readAgents reads agents.entries, or the agents.list of older versions.
func (c *config) readAgents() {
	c.agents = map[string]object{}
	for id, entry := range get[object](c.values, "agents", "entries") {
		c.agents[strings.ToLower(id)] = get[object](entry)
	}
	for i, entry := range get[[]any](c.values, "agents", "list") {
		id := strings.ToLower(cmp.Or(get[string](entry, "id"), mainAgent))
		if c.agents[id] = get[object](entry); i == 0 {
			c.owner = id
		}
	}
	if len(c.agents) == 0 {
		c.agents[mainAgent] = object{}
	}
	for _, id := range slices.Sorted(maps.Keys(c.agents)) {
		if len(c.agents) == 1 || get[bool](c.agents[id], "default") && get[string](c.values, "agents", "ownership") != "explicit" {
			c.owner = id
		}
	}
}

// systemAgent returns the id of the agent that looks after OpenClaw itself, or "".
func (c *config) systemAgent() string {
	return cmp.Or(strings.ToLower(get[string](c.values, "agents", "defaults", "systemAgent", "agentId")), c.owner)
}

var variableUse = lazy.Regexp(`\$\{[A-Z_][A-Z0-9_]*\}`)

// path returns the absolute form of a path in the settings, or "" if none is set.
func (c *config) path(setting string) string {
	setting = variableUse().ReplaceAllStringFunc(strings.TrimSpace(setting), func(use string) string {
		return cmp.Or(os.Getenv(use[2:len(use)-1]), use)
	})
	if setting == "" {
		return ""
	}
	return absolute(setting, c.user)
}

func (c *config) workspaceOf(id string) string {
	own, shared := c.path(get[string](c.agents[id], "workspace")), c.path(get[string](c.values, "agents", "defaults", "workspace"))
	switch {
	case own != "":
		return own
	case id == c.owner:
		return cmp.Or(shared, c.pathVariable(workspaceVariable), c.home.Path("workspace"))
	case shared != "":
		return filepath.Join(shared, id)
	}
	return c.home.Path("workspace-" + id)
}

// setting returns the chosen agent's own value at a path of keys, or else the default for all agents.
func (c *config) setting(path ...string) any {
	if own := get[any](c.agents[c.agentID], path...); own != nil {
		return own
	}
	return get[any](get[any](c.values, "agents", "defaults"), path...)
}
