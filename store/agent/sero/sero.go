// Package sero is the agent.Agent for Sero: its homes and profiles, its two memory layouts and its prompt.
package sero

import (
	"os"
	"path/filepath"

	"cairn/store"
	"cairn/store/agent/hermes"
	"cairn/store/agent/sero/internal/serofile"
)

// workspace is where a Sero home keeps its memory.
const workspace = "workspaces/global"

// Agent is Sero.
type Agent struct{}

// ID returns "sero".
func (Agent) ID() string { return "sero" }

// Name returns "Sero".
func (Agent) Name() string { return "Sero" }

// Layout says where Sero keeps its workspace, transcripts, logs and skills.
func (Agent) Layout() store.Layout {
	return store.Layout{
		Workspace: workspace, Transcripts: workspace + "/memory/sessions", Logs: "debug/memory", Skills: []string{"skills"},
		PromptInputs: []string{serofile.ConfigPath, statsPath},
		Exported: []string{
			"state/memory", "agent/skills", workspace + "/memory", serofile.MemoryPath, serofile.UserPath, serofile.IdentityPath,
			serofile.ScratchpadPath, workspace + "/AGENTS.md",
		},
	}
}

// Recognize accepts a folder that holds Sero's global workspace.
func (Agent) Recognize(dir string) error {
	if info, err := os.Stat(filepath.Join(dir, workspace)); err == nil && info.IsDir() {
		return nil
	}
	return store.Errorf(store.NotFound, "there is no Sero home in %s: it has no %s", dir, workspace).
		Hintf("start Sero once, or name its home with SERO_HOME or --home DIR")
}

// Describe returns the home's folder, "Sero", and the name under which Sero lists the home, if it does.
func (a Agent) Describe(home store.Home) (dir string, names []string) {
	registry, _ := readRegistry() // one that cannot be read lists nothing
	if p, _ := registry.at(home.Dir); p.Name != "" {
		return home.Dir, []string{a.Name(), p.Name}
	}
	return home.Dir, []string{a.Name()}
}

// Commands returns Hermes's command prefixes for home.
func (Agent) Commands(home store.Home) store.Commands { return hermes.Agent{}.Commands(home) }

// Resume returns Hermes's command, since the conversations that cairn lists are those in state.db.
func (Agent) Resume(home store.Home, sessionID string) (argv, env []string, err error) {
	return hermes.Agent{}.Resume(home, sessionID)
}
