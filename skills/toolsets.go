package skills

import (
	"maps"
	"slices"
	"strings"

	"cairn/store"
)

// toolsetTools names the tools of Hermes's own toolsets. A name that ends in _ is a prefix.
var toolsetTools = map[string][]string{
	"browser":        {"browser_"},
	"clarify":        {"clarify"},
	"code_execution": {"execute_code"},
	"computer_use":   {"computer_use"},
	"cronjob":        {"cronjob", "cronjob_manage"},
	"delegation":     {"delegate_task"},
	"file":           {"read_file", "write_file", "patch", "search_files"},
	"homeassistant":  {"ha_"},
	"image_gen":      {"image_generate"},
	"kanban":         {"kanban_"},
	"memory":         {"memory"},
	"session_search": {"session_search"},
	"skills":         {"skills_list", "skill_view", "skill_manage"},
	"terminal":       {"terminal", "process", "process_manage"},
	"todo":           {"todo", "todo_list"},
	"tts":            {"text_to_speech"},
	"vision":         {"vision_analyze"},
	"web":            {"web_search", "web_extract"},
}

// optionalToolsets are Hermes's own toolsets that the usual set leaves out.
var optionalToolsets = strings.Fields(`a2a bfl browser-cdp connections context_engine desktop_ui discord discord_admin feishu_doc
	feishu_drive google_meet project spotify stt video video_gen x_search yuanbao`)

// inertToolsets are names that a configuration may harmlessly hold: those of toolsets that Hermes has dropped, and a switch.
var inertToolsets = []string{"messaging", "moa", "rl", "honcho", "no_mcp"}

// toolsetBundles are the names by which a setting can mean other toolsets. A skill's conditions cannot use them.
var toolsetBundles = map[string][]string{
	"debugging": {"terminal", "web", "file"},
	"safe":      {"web", "vision", "image_gen"},
	"search":    {"web"},

	"browser_tools": {"browser"}, "cronjob_tools": {"cronjob"}, "file_tools": {"file"}, "image_tools": {"image_gen"},
	"skills_tools": {"skills"}, "terminal_tools": {"terminal"}, "tts_tools": {"tts"}, "vision_tools": {"vision"}, "web_tools": {"web"},
}

// toolsetPresets are the names that choose a set of toolsets, and disable nothing. So does hermes-PLATFORM, for the usual set.
var toolsetPresets = map[string][]string{
	"coding":         strings.Fields("web terminal file vision skills browser todo memory session_search clarify code_execution delegation"),
	"hermes-webhook": {"web", "vision", "clarify"},
}

// toolsetKeys lists, for the toolsets that need one, the variables of which one must be set.
var toolsetKeys = map[string][]string{
	"homeassistant": {"HASS_TOKEN"},
	"web": {
		"FIRECRAWL_API_KEY", "FIRECRAWL_API_URL", "EXA_API_KEY", "PARALLEL_API_KEY",
		"TAVILY_API_KEY", "BRAVE_SEARCH_API_KEY", "SEARXNG_URL",
	},
}

// NoIndex is the code of a catalog's warning that the agent gets no index of skills.
const NoIndex store.ProblemCode = "no_index"

const disabledToolsetsKey = "agent.disabled_toolsets"

// toolsets says which of the agent's tools are available.
type toolsets struct {
	available map[string]bool // has a key for every toolset that exists

	// The rest is set only if they are inferred.
	inferred  bool
	offBy     map[string]string // the setting that turns a toolset off
	chosenKey string            // the setting that lists the toolsets in use
	servers   []string          // the MCP servers
	plugins   bool              // there is a plug-in, whose tools and toolsets may have any name
}

// toolsetSetting returns the names at key, unless Hermes ignores them for not being a list.
func toolsetSetting(home store.Home, config *store.Config, key string) (names []string, ignored bool) {
	if config.IsText(key) && config.String(key, "") != "" && !home.Dialect().QuotedLists {
		return nil, true
	}
	return config.Strings(key), false
}

// inferToolsets works out from the configuration what Hermes decides only when it runs.
func inferToolsets(home store.Home, config *store.Config, surface string) toolsets {
	t := toolsets{
		available: map[string]bool{}, inferred: true, offBy: map[string]string{},
		chosenKey: "platform_toolsets." + surface,
		servers:   config.Keys("mcp_servers"),
		plugins:   len(config.Strings("plugins.enabled")) > 0 || config.String("memory.provider", "") != "",
	}
	chosen, ignored := toolsetSetting(home, config, t.chosenKey)
	if ignored || !config.Has(t.chosenKey) {
		chosen = []string{"hermes-" + surface}
	}
	usual := slices.Collect(maps.Keys(toolsetTools))
	t.set(usual, false, t.chosenKey)
	t.set(optionalToolsets, false, "")
	t.set(slices.Concat(config.Strings("plugins.enabled"), config.Strings("known_plugin_toolsets."+surface)), true, "")
	for _, server := range t.servers {
		t.available["mcp-"+server] = config.Bool("mcp_servers."+server+".enabled", true) && !slices.Contains(chosen, "no_mcp")
	}
	for _, name := range chosen {
		switch _, known := t.available[name]; {
		case toolsetPresets[name] != nil:
			t.set(toolsetPresets[name], true, "")
		case strings.HasPrefix(name, "hermes-") || meansAll(name):
			t.set(usual, true, "")
		case known || toolsetBundles[name] != nil || t.plugins:
			t.set([]string{name}, true, "")
		}
	}
	disabled, _ := toolsetSetting(home, config, disabledToolsetsKey)
	for _, name := range disabled {
		switch _, known := t.available[name]; {
		case meansAll(name):
			t.set(usual, false, disabledToolsetsKey)
		case slices.Contains(t.servers, name):
			t.set([]string{"mcp-" + name}, false, disabledToolsetsKey)
		case known || toolsetBundles[name] != nil:
			t.set([]string{name}, false, disabledToolsetsKey)
		}
	}
	env := home.Env()
	for name, keys := range toolsetKeys {
		if !slices.ContainsFunc(keys, func(key string) bool { return env.Get(key) != "" }) {
			t.set([]string{name}, false, "")
		}
	}
	return t
}

func meansAll(name string) bool { return name == "all" || name == "*" }

// set turns toolsets on or off. Key is the setting that turns them off, if one does.
func (t toolsets) set(names []string, available bool, key string) {
	for _, name := range names {
		if name = strings.TrimSpace(name); toolsetBundles[name] != nil {
			t.set(toolsetBundles[name], available, key)
		} else if t.available[name] = available; t.inferred {
			t.offBy[name] = key
		}
	}
}

// exists reports whether a setting may hold name.
func (t toolsets) exists(name string) bool {
	_, known := t.available[name]
	return known || t.plugins || meansAll(name) || strings.HasPrefix(name, "hermes-") || toolsetBundles[name] != nil ||
		toolsetPresets[name] != nil || slices.Contains(t.servers, name) || slices.Contains(inertToolsets, name)
}

func (t toolsets) has(name string) bool { return t.available[name] }

// toolsetOf returns the toolset that has one of Hermes's own tools, or "".
func toolsetOf(name string) string {
	for toolset, tools := range toolsetTools {
		for _, tool := range tools {
			if tool == name || strings.HasSuffix(tool, "_") && strings.HasPrefix(name, tool) {
				return toolset
			}
		}
	}
	return ""
}

func (t toolsets) hasTool(name string) bool {
	if toolset := toolsetOf(name); toolset != "" {
		return t.has(toolset) || !t.inferred && t.has(name)
	}
	if !t.inferred {
		return t.has(name)
	}
	return t.plugins || len(t.servers) > 0 && strings.HasPrefix(name, "mcp_") ||
		slices.ContainsFunc(optionalToolsets, func(toolset string) bool { return t.has(toolset) && strings.HasPrefix(name, toolset) })
}

// indexOff returns why the agent gets no index of skills, or "" if it gets one.
func (t toolsets) indexOff() string {
	if t.offBy["skills"] == "" {
		return ""
	}
	return t.offBy["skills"] + " in config.yaml turns the toolset skills off, and Hermes adds the index only if the session has a skill tool"
}

// basis ends a sentence about what is available.
func (t toolsets) basis() string {
	if t.inferred {
		return " (inferred from config.yaml and .env)"
	}
	return ""
}
