package codex

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	unicodeenc "golang.org/x/text/encoding/unicode"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/memory"
)

const (
	agentsFile   = "AGENTS.md"
	overrideFile = "AGENTS.override.md"
)

// loadedFile is a file that Codex looks at when a session starts.
type loadedFile struct {
	path string
	data []byte
	err  error // of reading it

	sent    string         // the text that the model gets
	loss    agent.Reason   // why that is less than the file holds, if it is
	skipped agent.Reason   // why Codex leaves it out whatever it holds, if it does
	measure memory.Measure // nil if it has no limit

	creatable bool // making it would hide no other file
	isDefault bool // it is the place for a new entry
}

func readFile(path string) loadedFile {
	data, err := files.Read(path)
	return loadedFile{path: path, data: data, err: err}
}

func (f loadedFile) missing() bool { return errors.Is(f.err, fs.ErrNotExist) }

func (f loadedFile) skip(cause, explanation string) loadedFile {
	f.skipped = agent.Because(cause, explanation)
	return f
}

func (f loadedFile) hiddenBy(name string) loadedFile {
	return f.skip("hidden", name+" takes its place")
}

// decode reads data as Codex does, with U+FFFD for each broken character.
func decode(data []byte) string {
	text, _ := unicodeenc.UTF8.NewDecoder().Bytes(data) // it replaces, and never fails
	return string(text)
}

func isBlank(data []byte) bool { return len(bytes.TrimSpace(data)) == 0 }

// globalFiles returns the home's instruction file that counts, which has no limit, and then the other.
func globalFiles(home store.Home) []loadedFile {
	chosen, other := readFile(home.Path(overrideFile)), readFile(home.Path(agentsFile))
	if isBlank(chosen.data) {
		chosen, other = other, chosen.skip(agent.CauseEmpty, "Codex passes over it while it is empty")
	} else {
		other = other.hiddenBy(overrideFile)
	}
	chosen.sent, chosen.creatable, chosen.isDefault = strings.TrimSpace(decode(chosen.data)), true, true
	return []loadedFile{chosen, other}
}

// instructionNames returns the names that a folder's instructions can have, in order of precedence.
func (c *config) instructionNames() []string {
	names := []string{overrideFile, agentsFile}
	for _, name := range c.DocFallbacks {
		if name = strings.TrimSpace(name); name != "" && name == filepath.Base(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// projectFiles returns the instruction files from the project's root down to the start folder. One in each folder counts.
func (c *config) projectFiles() (found []loadedFile) {
	for i, dir := range c.dirs {
		var chosen string
		for _, name := range c.instructionNames() {
			switch path := filepath.Join(dir, name); {
			case !files.IsRegular(path):
			case chosen == "":
				found, chosen = append(found, readFile(path)), name
			default:
				found = append(found, readFile(path).hiddenBy(chosen))
			}
		}
		if chosen != "" {
			continue
		}
		if f := readFile(filepath.Join(dir, agentsFile)); i == 0 && f.missing() && files.IsDir(dir) && !c.untrusted {
			f.creatable = true
			found = append(found, f)
		}
		if path := filepath.Join(dir, "CLAUDE.md"); files.IsRegular(path) {
			found = append(found, readFile(path).skip("not read", "project_doc_fallback_filenames in config.toml does not name it"))
		}
	}
	for i, f := range found {
		switch {
		case f.skipped.Cause != "":
		case c.untrusted:
			found[i] = f.skip(untrusted, "config.toml marks this project as untrusted")
		case c.DocMaxBytes == 0:
			found[i] = f.skip(agent.CauseOff, "project_doc_max_bytes is 0 in config.toml")
		}
	}
	shareBudget(found, int(c.DocMaxBytes))
	return found
}

// shareBudget gives each file what those before it have left of limit, so the most specific one loses first.
func shareBudget(found []loadedFile, limit int) {
	cost := func(f loadedFile) int {
		if f.skipped.Cause != "" || isBlank(f.data) {
			return 0
		}
		return len(f.data)
	}
	total, left := 0, limit
	for _, f := range found {
		total += cost(f)
	}
	budget := "the " + humanize.Comma(int64(limit)) + " bytes of project_doc_max_bytes"
	for i := range found {
		f, room := &found[i], left
		if f.skipped.Cause != "" {
			continue
		}
		shared, spent := total-cost(*f), "the files above it use up "+budget
		f.measure = func(data []byte) memory.Reading {
			r := memory.Reading{Meters: []memory.Meter{{Unit: unit, Used: len(data), Limit: limit, Shared: shared}}}
			if r.Gap = memory.GapAt(data, min(room, len(data)), len(data)); room == 0 && !isBlank(data) {
				r.Skipped = spent
			}
			return r
		}
		kept := f.data[:min(room, len(f.data))]
		if !isBlank(kept) {
			f.sent, left = decode(kept), left-len(kept)
		}
		switch {
		case isBlank(f.data[len(kept):]):
		case room == 0:
			f.loss = agent.Because("over budget", spent)
		default:
			f.loss = agent.Because("cut", fmt.Sprintf("only %s of its %s bytes fit in %s",
				humanize.Comma(int64(room)), humanize.Comma(int64(len(f.data))), budget))
		}
	}
}
