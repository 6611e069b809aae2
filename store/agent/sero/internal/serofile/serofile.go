// Package serofile reads and writes the text of Sero's memory files, and counts it as Sero does.
// It changes nothing on disk. Text is expected as store.Decode gives it, with \n line ends.
package serofile

import (
	"io/fs"
	"math"
	"strings"
	"time"

	"cairn/store/sys/jstext"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

// Where Sero keeps things, as slash-separated paths from its home.
const (
	MemoryPath     = "workspaces/global/MEMORY.md"
	UserPath       = "workspaces/global/USER.md"
	IdentityPath   = "workspaces/global/IDENTITY.md"
	ScratchpadPath = "workspaces/global/SCRATCHPAD.md"
	EntriesDir     = "workspaces/global/memory/entries" // holds a folder for each of [Deliveries]
	DailyDir       = "workspaces/global/memory/daily"
	TrashDir       = "workspaces/global/memory/trash"
	ConfigPath     = "state/memory/config.json"

	convertedPath = "state/memory/conversion-done"
)

// Where the entry store keeps a workspace's own memory, as paths from the workspace's folder.
const (
	WorkspaceMemoryDir  = ".sero/apps/memory"
	WorkspaceEntriesDir = WorkspaceMemoryDir + "/entries"
	WorkspaceScratchpad = WorkspaceMemoryDir + "/scratchpad.md"
)

// Capacities in UTF-16 code units. The entry store's memory has none.
const (
	MemoryCapacity  = 4000 // the classic MEMORY.md
	ProfileCapacity = 2000 // each of USER.md, IDENTITY.md and SCRATCHPAD.md
)

// Layout is the way in which a Sero home stores its memory entries.
type Layout int

// The layouts.
const (
	Classic       Layout = iota // lines of MEMORY.md
	EntryStore                  // a file for each entry; MEMORY.md must never be created
	HalfConverted               // Sero stopped between the two: both are shown and neither is written
)

// Detect returns the layout of a Sero home.
func Detect(home fs.FS) Layout {
	has := func(path string) bool {
		_, err := fs.Stat(home, path)
		return err == nil
	}
	switch {
	case has(convertedPath):
		return EntryStore
	case !has(EntriesDir):
		return Classic
	case has(MemoryPath):
		return HalfConverted
	default:
		return EntryStore
	}
}

const (
	stampPrefix = "<!-- last updated: "
	v2Marker    = "<!-- v2 format: structured memory entries with ids -->"
)

var idComment = lazy.Regexp(`(?i)[ \t]*<!-- id: mem-[a-f0-9]+ -->`)

// Percent returns how full a file is, as Sero shows it.
func Percent(used, capacity int) int {
	return min(int(math.Round(100*float64(used)/float64(capacity))), 999)
}

// Body returns a file without the blank lines, time stamp and format marker that lead it.
func Body(text string) string {
	for line := range strings.Lines(text) {
		bare := strings.TrimSpace(line)
		stamp := strings.HasPrefix(bare, stampPrefix) && strings.Index(bare, "-->") == len(bare)-len("-->")
		if bare != "" && bare != v2Marker && !stamp {
			break
		}
		text = text[len(line):]
	}
	return text
}

var header = lazy.Regexp(`^\s*(?:<!-- (?:last updated: |v2 format: )[^\n]*?-->\s*)+`)

// Editable returns a free-text file without its header. Unlike [Body], it leaves a file that has none
// as it is, and takes off a header that shares its line with the text.
func Editable(text string) string { return header().ReplaceAllString(text, "") }

// StampLine returns the line that heads a file which was last updated at now, which should be in local time.
func StampLine(now time.Time) string {
	return stampPrefix + now.Format(time.DateTime) + " -->\n"
}

// VisibleMemory returns the part of a MEMORY.md that counts towards its capacity.
func VisibleMemory(text string) string {
	return strings.TrimSpace(idComment().ReplaceAllString(Body(text), ""))
}

var memoryHeading = lazy.Regexp(`(?m)^# Memory\s*$`)

// UnconvertedMemory returns a MEMORY.md as the entry store's prompt holds it, until it has been converted.
func UnconvertedMemory(text string) string {
	return strings.TrimSpace(memoryHeading().ReplaceAllString(VisibleMemory(text), ""))
}

// MemoryUsed returns how much of [MemoryCapacity] a MEMORY.md takes.
func MemoryUsed(text string) int { return jstext.Len(VisibleMemory(text)) }

// ProfileUsed returns how much of [ProfileCapacity] a USER.md or an IDENTITY.md takes.
func ProfileUsed(text string) int { return jstext.Len(strings.TrimSpace(Body(text))) }

var comment = lazy.Regexp(`(?s)<!--.*?-->`)

// Normalize returns text without case, comments and extra spaces. Two entries are duplicates if
// they are equal in this form. Sero also ignores dates, but cairn does not: that would merge different facts.
func Normalize(text string) string {
	return textfmt.OneLine(comment().ReplaceAllString(strings.ToLower(text), " "))
}
