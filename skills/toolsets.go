package skills

import (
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
	"cronjob":        {"cronjob"},
	"delegation":     {"delegate_task"},
	"file":           {"read_file", "write_file", "patch", "search_files"},
	"homeassistant":  {"ha_"},
	"image_gen":      {"image_generate"},
	"kanban":         {"kanban_"},
	"memory":         {"memory"},
	"session_search": {"session_search"},
	"skills":         {"skills_list", "skill_view", "skill_manage"},
	"terminal":       {"terminal", "process"},
	"todo":           {"todo"},
	"tts":            {"text_to_speech"},
	"vision":         {"vision_analyze"},
	"web":            {"web_search", "web_extract"},
}

// toolsetBundles are the names that stand for several toolsets.
var toolsetBundles = map[string][]string{
	"debugging": {"terminal", "web", "file"},
	"safe":      {"web", "vision", "image_gen"},
}

// toolsetKeys lists, for the toolsets that need one, the variables of which one must be set.
var toolsetKeys = map[string][]string{
	"homeassistant": {"HASS_TOKEN"},
	"web": {
		"FIRECRAWL_API_KEY", "FIRECRAWL_API_URL", "EXA_API_KEY", "PARALLEL_API_KEY",
		"TAVILY_API_KEY", "BRAVE_SEARCH_API_KEY", "SEARXNG_URL",
	},
}

// toolsets says which of the agent's tools are available.
type toolsets struct {
	available map[string]bool
	inferred  bool // then a toolset or tool that nothing is known of counts as available
}

// inferToolsets works out from the configuration what Hermes decides only when it runs.
func inferToolsets(config *store.Config, env store.Env, surface string) toolsets {
	key := "platform_toolsets." + surface
	chosen := config.Strings(key)
	usual := !config.Has(key) || slices.ContainsFunc(chosen, func(name string) bool {
		return strings.HasPrefix(name, "hermes-") || name == "all" || name == "*"
	})
	t := toolsets{available: map[string]bool{}, inferred: true}
	for name := range toolsetTools {
		t.available[name] = usual
	}
	t.set(chosen, true)
	t.set(config.Strings("agent.disabled_toolsets"), false)
	for name, keys := range toolsetKeys {
		if !slices.ContainsFunc(keys, func(key string) bool { return env.Get(key) != "" }) {
			t.available[name] = false
		}
	}
	return t
}

func (t toolsets) set(names []string, available bool) {
	for _, name := range names {
		name = strings.TrimSpace(name)
		t.available[name] = available
		t.set(toolsetBundles[name], available)
	}
}

func (t toolsets) has(name string) bool {
	available, known := t.available[name]
	return available || !known && t.inferred
}

func (t toolsets) hasTool(name string) bool {
	for toolset, tools := range toolsetTools {
		for _, tool := range tools {
			if tool == name || strings.HasSuffix(tool, "_") && strings.HasPrefix(name, tool) {
				return t.has(toolset) || t.available[name]
			}
		}
	}
	return t.has(name)
}

// basis ends a sentence about what is available.
func (t toolsets) basis() string {
	if t.inferred {
		return " (inferred from config.yaml and .env)"
	}
	return ""
}
