package sero

import (
	"os"
	"time"

	"cairn/store"
	"cairn/store/agent/sero/internal/serofile"
	"cairn/store/memory"
)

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
		Types:    []string{"fact", "decision", "preference", "lesson", "question", "hypothesis"},
		Format:   func(files map[string][]byte) memory.Content { return parseClassic(home, files) },
		Settings: func() memory.Settings { return memory.Settings{Limit: serofile.MemoryCapacity} },
		Folder: &memory.Folder{
			InUse: layout != serofile.Classic, Name: entryStoreName, Path: serofile.EntriesDir, Dirs: entryFolders(), Trash: serofile.TrashDir,
			Format: func(files map[string][]byte) memory.Content { return newEntryStore(files) },
		},
	}
	if notes.Folder.InUse {
		notes.Settings = func() memory.Settings { return memory.Settings{Unlimited: true} }
	}
	if layout == serofile.HalfConverted {
		notes.ReadOnly = errHalfConverted()
		notes.Folder.Format = func(files map[string][]byte) memory.Content {
			return halfConverted{newEntryStore(files), parseClassic(home, files).Entries()}
		}
	}
	return []memory.Spec{notes, {
		Target: memory.Profile, Path: serofile.UserPath,
		Format:   func(files map[string][]byte) memory.Content { return parseProfile(home, files) },
		Settings: func() memory.Settings { return memory.Settings{Limit: serofile.ProfileCapacity} },
	}}
}

// Rules follows Sero's memory tool, which counts UTF-16 units, refuses duplicates and dates its logs in UTC.
func (Agent) Rules() memory.Rules {
	return memory.Rules{
		Identity: serofile.IdentityPath, Scratchpad: serofile.ScratchpadPath, DailyDir: serofile.DailyDir, Zone: time.UTC,
		Unit:          memory.Unit{Name: "characters", Len: memory.UTF16Len, Percent: serofile.Percent},
		IdentityLimit: serofile.ProfileCapacity, IdentityHeader: serofile.StampLine, IdentityBody: serofile.Editable,
		DuplicateKey: serofile.Normalize, IgnoreCase: true, EscapedNewlines: true,
	}
}
