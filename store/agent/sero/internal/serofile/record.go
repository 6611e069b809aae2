package serofile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

// The ways in which an entry of the entry store reaches the agent. Each names a folder of [EntriesDir].
const (
	Pinned   = "pinned"
	OnMatch  = "on-match"
	Unsorted = "unsorted"
)

var (
	// Deliveries are the folders of [EntriesDir].
	Deliveries = []string{Pinned, OnMatch, Unsorted}
	// recordTypes are the types that the entry store accepts.
	recordTypes = []string{"preference", "decision", "lesson", "reference"}

	recordID   = lazy.Regexp(`^mem-[a-z0-9-]{4,64}$`)
	headerLine = lazy.Regexp(`^([a-z]+):\s?(.*)$`)
	headerKeys = []string{"id", "type", "scope", "created", "confirmed", "replaces", "terms", "delivery", "removed", "evidence"}
)

// Record is one file of the entry store or of its trash.
type Record struct {
	Body   string
	header []string // every line between the fences, understood or not
}

// NewRecord returns a global entry, created on the day of now, which should be in local time. A
// type that is not one of recordTypes becomes "reference".
func NewRecord(e Entry, terms []string, now time.Time) Record {
	if !slices.Contains(recordTypes, e.Type) {
		e.Type = "reference"
	}
	day := now.Format(time.DateOnly)
	return Record{Body: e.Text}.With("id", e.ID).With("type", e.Type).With("scope", "global").
		With("created", day).With("confirmed", day).With("terms", strings.Join(terms, ", "))
}

// ParseRecord reads an entry file, whose name need not be its id. The error says why Sero would ignore it.
func ParseRecord(text string) (Record, error) {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	fence := func(line string) bool { return strings.TrimSpace(line) == "---" }
	end := 1 + slices.IndexFunc(lines[1:], fence)
	if !fence(lines[0]) || end == 0 {
		return Record{}, errors.New("it has no header between two --- lines")
	}
	r := Record{header: lines[1:end], Body: strings.TrimSpace(strings.Join(lines[end+1:], "\n"))}
	switch id := r.Get("id"); {
	case !recordID().MatchString(id):
		return Record{}, fmt.Errorf("%q is not an id", id)
	case !slices.Contains(recordTypes, r.Get("type")):
		return Record{}, fmt.Errorf("its type %q is none of %s", r.Get("type"), strings.Join(recordTypes, ", "))
	case r.Get("scope") != "global" && r.Get("scope") != "workspace":
		return Record{}, fmt.Errorf("its scope %q is neither global nor workspace", r.Get("scope"))
	case r.Body == "":
		return Record{}, errors.New("it has no text")
	}
	return r, nil
}

// Entry returns the record's id, type and body.
func (r Record) Entry() Entry { return Entry{ID: r.Get("id"), Type: r.Get("type"), Text: r.Body} }

// Get returns the value of a header line, or "".
func (r Record) Get(key string) string {
	for _, line := range slices.Backward(r.header) {
		if k, value := field(line); k == key {
			return value
		}
	}
	return ""
}

// Terms returns the words and phrases that recall the entry.
func (r Record) Terms() []string {
	var terms []string
	for term := range strings.SplitSeq(r.Get("terms"), ",") {
		if term = strings.TrimSpace(term); term != "" {
			terms = append(terms, term)
		}
	}
	return terms
}

// With returns r with a header line set, on one line and in Sero's order.
func (r Record) With(key, value string) Record {
	r = r.without(key)
	at := slices.IndexFunc(r.header, func(line string) bool {
		k, _ := field(line)
		return slices.Index(headerKeys, k) > slices.Index(headerKeys, key)
	})
	if at < 0 {
		at = len(r.header)
	}
	r.header = slices.Insert(r.header, at, key+": "+textfmt.OneLine(value))
	return r
}

func (r Record) without(keys ...string) Record {
	r.header = slices.DeleteFunc(slices.Clone(r.header), func(line string) bool {
		key, _ := field(line)
		return slices.Contains(keys, key)
	})
	return r
}

func field(line string) (key, value string) {
	if found := headerLine().FindStringSubmatch(line); found != nil {
		return found[1], strings.TrimSpace(found[2])
	}
	return "", ""
}

// Trashed returns r as it is kept in [TrashDir], with the folder that it left and the reason.
func (r Record) Trashed(delivery, reason string, now time.Time) Record {
	return r.With("delivery", delivery).With("removed", now.Format(time.DateOnly)).With("evidence", reason)
}

// Restored undoes [Record.Trashed], and returns the one of [Deliveries] that the record goes back to.
func (r Record) Restored() (_ Record, delivery string) {
	if delivery = r.Get("delivery"); !slices.Contains(Deliveries, delivery) {
		delivery = OnMatch
	}
	return r.without("delivery", "removed", "evidence"), delivery
}

// Format returns the text of the record's file.
func (r Record) Format() string {
	return "---\n" + strings.Join(r.header, "\n") + "\n---\n" + strings.TrimSpace(r.Body) + "\n"
}
