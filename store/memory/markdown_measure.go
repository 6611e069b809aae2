package memory

import (
	"bytes"
	"cmp"

	"cairn/store"
)

// Measure says how an agent reads a Markdown file that holds data, which is nil for a missing file. It does no I/O:
// it is called for every key typed in an editor, with the bytes that the file would then have.
type Measure func(data []byte) Reading

// Reading is what an agent makes of a file's bytes.
type Reading struct {
	Meters  []Meter // each limit that applies, the best known first; none if the file may have any size
	Gap     Gap     // the part that the agent leaves out for lack of room
	Skipped string  // if set, the agent leaves out the whole file for its size, and this says why
}

// Meter is a file's size against one limit.
type Meter struct {
	Unit   string `json:"unit"` // plural: characters, bytes or lines
	Used   int    `json:"used"`
	Limit  int    `json:"limit"`
	Shared int    `json:"shared,omitempty"` // what other files, loaded before or after this one, take from Limit

	unlimited bool
}

// Room returns the most that the file itself may use.
func (m Meter) Room() int { return max(m.Limit-m.Shared, 0) }

func (m Meter) share() float64 { return float64(m.Used+m.Shared) / float64(max(m.Limit, 1)) }

// Gap is the lines of a file that the agent does not get whole, counted from 1. It is zero if the agent gets them all.
type Gap struct {
	First int `json:"first_line"`
	Last  int `json:"last_line"`
}

// GapAt returns the lines that lose text when data[from:to] is left out. White space at the ends of that part is not text.
func GapAt(data []byte, from, to int) Gap {
	const space = " \t\r\n"
	lost := bytes.TrimLeft(data[from:to], space)
	if len(lost) == 0 {
		return Gap{}
	}
	first := 1 + bytes.Count(data[:to-len(lost)], []byte("\n"))
	return Gap{First: first, Last: first + bytes.Count(bytes.TrimRight(lost, space), []byte("\n"))}
}

// Loading says when an agent reads a file.
type Loading string

// The times at which a file is loaded.
const (
	AtStart  Loading = ""          // into every new session
	OnDemand Loading = "on_demand" // only when the agent opens it, or works where it applies
	Never    Loading = "never"
)

// MarshalText implements [encoding.TextMarshaler].
func (l Loading) MarshalText() ([]byte, error) { return []byte(cmp.Or(l, "start")), nil }

// Watcher is an [Agent] whose list of files depends on what is on disk.
type Watcher interface {
	// MemoryInputs returns the absolute paths, beside those of the Specs, at which a change can alter [Agent.Memory]:
	// settings, folders that gain files, and files that would be loaded if they existed.
	MemoryInputs(home store.Home) []string
}
