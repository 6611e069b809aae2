package app_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"cairn/store"
	"cairn/store/memory"
)

// plainAgent is the smallest agent: three Markdown lists, with a limit in lines.
type plainAgent struct{}

const plainLimit = 3

func (plainAgent) ID() string   { return "plain" }
func (plainAgent) Name() string { return "Plain" }

func (plainAgent) Layout() store.Layout {
	return store.Layout{Workspace: "lists", Skills: []string{"recipes", "shared"}}
}

func (plainAgent) Commands(home store.Home) store.Commands {
	return store.Commands{Cairn: "cairn --home " + store.ShellQuote(home.Dir)}
}

func (plainAgent) Locate(string) (store.Home, error) {
	return store.Home{}, store.Errorf(store.NotFound, "Plain has no usual home")
}

func (plainAgent) Recognize(dir string) error {
	_, err := os.Stat(filepath.Join(dir, "plain.toml"))
	return err
}

func (plainAgent) Profiles(store.Home) ([]store.Profile, error) { return nil, nil }

func (a plainAgent) Describe(home store.Home) (string, []string) { return home.Dir, []string{a.Name()} }

func (plainAgent) Rules(store.Home) memory.Rules {
	return memory.Rules{
		Identity: "lists/self.md", Scratchpad: "lists/todo.md", DailyDir: "lists/days",
		Unit: memory.Unit{Name: "lines", Len: func(string) int { return 1 }},
	}
}

func (plainAgent) Memory(store.Home) (specs []memory.Spec) {
	for _, name := range []string{"rules", "people", "places"} {
		path := "lists/" + name + ".md"
		specs = append(specs, memory.Spec{
			Target: memory.Target(name), Path: path,
			Format:   func(files map[string][]byte) memory.Content { return plainList{path, store.Decode(files[path]).Text} },
			Settings: func() memory.Settings { return memory.Settings{Limit: plainLimit} },
		})
	}
	return specs
}

// plainList is a file with one entry on each line.
type plainList struct{ path, text string }

func (l plainList) Entries() (entries []memory.Stored) {
	for line := range strings.Lines(l.text) {
		entries = append(entries, memory.Stored{Text: strings.TrimSpace(strings.TrimPrefix(line, "- "))})
	}
	return entries
}

func (plainList) Normalize(text string) string { return strings.Join(strings.Fields(text), " ") }

func (plainList) Size(entries []memory.Stored) int { return len(entries) }

func (l plainList) Encode(entries []memory.Stored) []memory.Write {
	data := []byte{}
	for _, entry := range entries {
		data = fmt.Appendf(data, "- %s\n", entry.Text)
	}
	return []memory.Write{{Path: l.path, Data: data}}
}
