package claude

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sys/jstext"
)

const (
	memoryFolder = "memory"
	indexName    = "MEMORY.md"

	maxIndexLines = 200
	maxIndexUnits = 25000 // of UTF-16
	maxQuoted     = 80    // of the first lost line, in the warning
)

// autoMemory is where Claude Code keeps what it learns about a project.
type autoMemory struct {
	dir string // "" if there is no project
	off string // why it is not loaded, if it is switched off
}

func (a autoMemory) index() string { return filepath.Join(a.dir, indexName) }

func findAutoMemory(home store.Home, s settings) (a autoMemory) {
	if dir, _ := setting[string](s, "autoMemoryDirectory"); filepath.IsAbs(dir) || strings.HasPrefix(dir, "~/") {
		a.dir = resolve(home, "", dir)
	} else if root := projectRoot(home); root != "" {
		a.dir = home.Path(projectsDir, Slug(root), memoryFolder)
	}
	const variable = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"
	enabled, file := setting[bool](s, "autoMemoryEnabled")
	if disabled, set := s.flag(home, variable); s.disabledReason(home) != "" {
		a.off = s.disabledReason(home)
	} else if disabled {
		a.off = variable + " is set"
	} else if !set && file != "" && !enabled {
		a.off = "autoMemoryEnabled is false in " + displayPath(home, file)
	}
	return a
}

// loadedPart returns as much of the text of MEMORY.md as fits its two limits.
func loadedPart(text string) string {
	if lines := strings.SplitN(text, "\n", maxIndexLines+1); len(lines) > maxIndexLines {
		text = text[:len(text)-len(lines[maxIndexLines])-1]
	}
	if jstext.Len(text) <= maxIndexUnits {
		return text
	}
	if end := strings.LastIndexByte(jstext.Head(text, maxIndexUnits+1), '\n'); end > 0 {
		return text[:end]
	}
	return jstext.Head(text, maxIndexUnits)
}

func countLines(text string) int {
	if text == "" {
		return 0
	}
	return 1 + strings.Count(text, "\n")
}

// sentIndex returns what Claude Code sends of the text of MEMORY.md, with its warning if that is not all.
func sentIndex(text string) string {
	kept := loadedPart(text)
	if kept == text {
		return text
	}
	lines, units := countLines(text), jstext.Len(text)
	size := fmt.Sprintf("%d lines and %s", lines, kilobytes(units))
	if units <= maxIndexUnits {
		size = fmt.Sprintf("%d lines (limit: %d)", lines, maxIndexLines)
	} else if lines <= maxIndexLines {
		size = fmt.Sprintf("%s (limit: %s) — index entries are too long", kilobytes(units), kilobytes(maxIndexUnits))
	}
	lost := fmt.Sprintf("everything after the first %d characters of line 1 was cut off", maxIndexUnits)
	if rest, atLineEnd := strings.CutPrefix(text[len(kept):], "\n"); atLineEnd {
		lost = fmt.Sprintf("%d of %d lines were cut off, starting at line %d", countLines(rest), lines, lines-countLines(rest)+1)
		if first, _, _ := strings.Cut(rest, "\n"); strings.TrimSpace(first) != "" {
			lost += ` ("` + excerpt(strings.TrimSpace(first)) + `")`
		}
	}
	return kept + "\n\n> WARNING: MEMORY.md is " + size + ". Only part of it was loaded: " + lost +
		". Keep index entries to one line under ~200 chars; move detail into topic files."
}

// excerpt shortens a line as the warning does: at a space, if there is one in the second half.
func excerpt(line string) string {
	if jstext.Len(line) <= maxQuoted {
		return line
	}
	line = jstext.Head(line, maxQuoted-1)
	if end := strings.LastIndexByte(line, ' '); end > 0 && jstext.Len(strings.TrimSpace(line[:end])) > maxQuoted/2 {
		line = line[:end]
	}
	return strings.TrimSpace(line) + "…"
}

// kilobytes words a count of units as the warning does, which calls them bytes.
func kilobytes(units int) string {
	size, unit := float64(units)/1024, "KB"
	if size >= 1024 {
		size, unit = size/1024, "MB"
	}
	return strconv.FormatFloat(math.Round(size*10)/10, 'f', -1, 64) + unit
}

// measureIndex is the [memory.Measure] of MEMORY.md.
func measureIndex(data []byte) memory.Reading {
	d := parseDocument(data)
	r := memory.Reading{Meters: []memory.Meter{
		{Unit: "lines", Used: countLines(d.text), Limit: maxIndexLines},
		{Unit: "characters", Used: jstext.Len(d.text), Limit: maxIndexUnits},
	}}
	if lost := strings.TrimLeftFunc(d.text[len(loadedPart(d.text)):], jstext.IsSpace); lost != "" {
		r.Gap = memory.Gap{First: d.lineOf(len(d.text) - len(lost)), Last: d.lineOf(len(d.text) - 1)}
	}
	return r
}

// topics lists the Markdown files in the folder, other than MEMORY.md, as sorted paths from it.
func (a autoMemory) topics() (names []string) {
	if a.dir == "" {
		return nil
	}
	_ = fs.WalkDir(os.DirFS(a.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == "." || name == indexName:
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(name, ".md"):
			names = append(names, name)
		}
		return nil //nolint:nilerr // what cannot be read has no topics
	})
	return names
}
