package sero

import (
	"encoding/json"
	"math"

	"cairn/store"
	"cairn/store/agent/sero/internal/serofile"
)

// settings is Sero's memory configuration.
type settings struct {
	autoRetrieve            string
	globalCap, workspaceCap int     // how many entries may be pinned
	threshold               float64 // the score from which an entry is recalled without vectors
}

// readSettings gives Sero's default for each value that is missing or invalid.
func readSettings(home store.Home) settings {
	var raw map[string]any
	readJSON(home, serofile.ConfigPath, &raw)
	count := func(key string, fallback int) int {
		if n, ok := raw[key].(float64); ok && n >= 0 && n == math.Trunc(n) {
			return int(min(n, math.MaxInt32))
		}
		return fallback
	}
	s := settings{globalCap: count("pinnedGlobalCap", 10), workspaceCap: count("pinnedWorkspaceCap", 5), threshold: 0.5}
	s.autoRetrieve, _ = raw["autoRetrieve"].(string)
	if n, _ := raw["keywordRecallThreshold"].(float64); n > 0 && n < 1 {
		s.threshold = n
	}
	return s
}

// readJSON fills in v as far as it can: a missing or broken file leaves Sero's defaults.
func readJSON(home store.Home, file string, v any) {
	text, _ := store.ReadText(home.Path(file))
	_ = json.Unmarshal([]byte(text.Text), v)
}
