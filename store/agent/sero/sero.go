// Package sero is the agent.Agent for Sero: its homes and profiles, its two memory layouts and its prompt.
package sero

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/agent/sero/internal/serofile"
	"cairn/store/files"
	"cairn/store/memory"
	"cairn/store/sys/jstext"
)

const (
	workspace    = "workspaces/global" // where a Sero home keeps its memory
	registryFile = "profiles.json"
	skillsDir    = "agent/skills"
)

// Agent is Sero.
type Agent struct{}

// ID returns "sero".
func (Agent) ID() string { return "sero" }

// Name returns "Sero".
func (Agent) Name() string { return "Sero" }

// Layout says where Sero keeps its workspace, transcripts, logs and skills.
func (Agent) Layout() store.Layout {
	return store.Layout{
		Workspace: workspace, Transcripts: workspace + "/memory/sessions", Logs: "debug/memory",
		Skills: []string{skillsDir}, PlainSkillNames: true, OwnSkillSwitch: true,
		ProfileList: registryFile, MemoryDirs: []string{workspace + "/memory"},
		PromptInputs: []string{serofile.ConfigPath, statsPath},
		ProjectFiles: []string{serofile.WorkspaceScratchpad},
		Exported: []string{
			"state/memory", skillsDir, workspace + "/memory", serofile.MemoryPath, serofile.UserPath, serofile.IdentityPath,
			serofile.ScratchpadPath, workspace + "/AGENTS.md", workspace + "/" + serofile.WorkspaceMemoryDir,
		},
	}
}

// Recognize accepts a folder that holds Sero's global workspace.
func (Agent) Recognize(dir string) error {
	if files.IsDir(filepath.Join(dir, workspace)) {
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

// Commands returns how cairn reaches home. Sero is a desktop app, with no command to name.
func (Agent) Commands(home store.Home) store.Commands {
	return store.Commands{Cairn: "cairn --home " + store.ShellQuote(home.Dir)}
}

// The codes of the problems that Sero's memory can have.
const (
	ProblemIgnored       store.ProblemCode = "ignored_entry_file"
	ProblemHalfConverted store.ProblemCode = "half_converted"
	ProblemEncoding      store.ProblemCode = "encoding"
	ProblemOverLimit     store.ProblemCode = "over_limit"
)

// Memory describes MEMORY.md, or the entry store that has replaced it, and USER.md.
func (Agent) Memory(home store.Home) []memory.Spec {
	layout := serofile.Detect(os.DirFS(home.Dir))
	notes := memory.Spec{
		Target: memory.Notes, Path: serofile.MemoryPath,
		Types:    serofile.ClassicTypes,
		Format:   func(files map[string][]byte) memory.Content { return parseClassic(home, files) },
		Settings: func() memory.Settings { return memory.Settings{Limit: serofile.MemoryCapacity} },
		Folder: &memory.Folder{
			InUse: layout != serofile.Classic, Name: entryStoreName, Path: serofile.EntriesDir, Dirs: entryFolders(), Trash: serofile.TrashDir,
			Format: func(files map[string][]byte) memory.Content { return newEntryStore(home, files) },
		},
	}
	if notes.Folder.InUse {
		notes.Settings = func() memory.Settings { return memory.Settings{Unlimited: true} }
	}
	if layout == serofile.HalfConverted {
		notes.ReadOnly = errHalfConverted()
		notes.Folder.Format = func(files map[string][]byte) memory.Content {
			return halfConverted{newEntryStore(home, files), parseClassic(home, files).Entries()}
		}
	}
	return []memory.Spec{notes, {
		Target: memory.Profile, Path: serofile.UserPath,
		Format:   func(files map[string][]byte) memory.Content { return parseProfile(home, files) },
		Settings: func() memory.Settings { return memory.Settings{Limit: serofile.ProfileCapacity} },
	}}
}

// Rules follows Sero's memory tool, which counts UTF-16 units, refuses duplicates and stamps its files in local time.
func (Agent) Rules(home store.Home) memory.Rules {
	rules := memory.Rules{
		Identity: serofile.IdentityPath, Scratchpad: serofile.ScratchpadPath, DailyDir: serofile.DailyDir, StampZone: time.Local,
		Unit:          memory.Unit{Name: "characters", Len: jstext.Len, Percent: serofile.Percent},
		IdentityLimit: serofile.ProfileCapacity, IdentityHeader: serofile.StampLine, IdentityBody: serofile.Editable,
		DuplicateKey: serofile.Normalize, IgnoreCase: true, EscapedNewlines: true, KeepsNotes: true,
		IsScratchpad: func(path string) bool {
			return path == serofile.ScratchpadPath || strings.HasSuffix(path, "/"+serofile.WorkspaceScratchpad)
		},
	}
	if serofile.Detect(os.DirFS(home.Dir)) != serofile.Classic {
		rules.Scratchpad = home.ProjectFile(workspaceOf(home), serofile.WorkspaceScratchpad)
		rules.BareScratchpad, rules.DailyUnread = true, true
	}
	return rules
}

// workspaceOf returns the folder in which Sero's next session would start: the workspace that holds the
// project folder, or else the global one.
func workspaceOf(home store.Home) string {
	for dir := home.Project; dir != filepath.Dir(dir) && dir != ""; dir = filepath.Dir(dir) {
		if files.Exists(filepath.Join(dir, ".sero")) || files.Exists(filepath.Join(dir, ".sero-workspace.json")) {
			return dir
		}
	}
	return home.Path(workspace)
}
