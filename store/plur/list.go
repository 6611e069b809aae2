package plur

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"cairn/store"
)

// Result is the engrams that an action found or changed.
type Result struct {
	Engrams  []Engram  `json:"engrams"`
	Invalid  []Invalid `json:"invalid"`           // records that could not be used, which stay in their files
	Summary  string    `json:"summary,omitempty"` // what a change did, as a sentence
	Warnings []string  `json:"warnings,omitempty"`
}

// Invalid is a record that fails PLUR's schema, which PLUR ignores.
type Invalid struct {
	Path   string `json:"path"`
	Record int    `json:"record"` // its place in the file, from 1
	ID     string `json:"id"`     // "" if it has none
	Reason string `json:"reason"`
}

// Filter chooses engrams. The zero Filter takes those in force, of every scope.
type Filter struct {
	Scope string // this scope, those within it, and the personal ones
	All   bool   // also retired, dormant, candidate and expired engrams
}

// List returns the engrams that pass filter, in the order of their files. A store that cannot be read
// is Damaged, never empty; a pack or an additional store that cannot be read is a warning.
func (s *Store) List(filter Filter) (Result, error) {
	result, err := s.readAll()
	result.Engrams = slices.DeleteFunc(result.Engrams, func(e Engram) bool {
		return !e.matchesScope(filter.Scope) || !filter.All && !e.isActive()
	})
	return result, err
}

func (s *Store) readAll() (Result, error) {
	sources, warnings := s.sources()
	if _, err := s.projectScope(); err != nil {
		warnings = append(warnings, err.Error())
	}
	result, now := Result{Engrams: []Engram{}, Invalid: []Invalid{}, Warnings: warnings}, s.now()
	for i := range sources {
		src := &sources[i]
		if src.unloaded != nil {
			result.Warnings = append(result.Warnings, fmt.Sprintf("PLUR does not load %s, so it is left out: %v", src.origin, src.unloaded))
			continue
		}
		doc, err := s.load(src.path, engramShape)
		if err != nil && src.origin == "" {
			return Result{}, err
		}
		if err != nil {
			result.Warnings = append(result.Warnings, err.Error())
			continue
		}
		result.Engrams = slices.Grow(result.Engrams, len(doc.records))
		for _, r := range doc.records {
			if r.engram != nil && src.ownsScope(r.engram.Scope) {
				result.Engrams = append(result.Engrams, src.present(r.engram, now))
			}
		}
		invalid, warnings := doc.invalid(src.path)
		result.Invalid, result.Warnings = append(result.Invalid, invalid...), append(result.Warnings, warnings...)
	}
	if i := slices.IndexFunc(result.Engrams, func(e Engram) bool { return e.badDate != "" }); i >= 0 {
		e := result.Engrams[i]
		result.Warnings = append(result.Warnings,
			fmt.Sprintf("%s: dates such as %.40q in %s are ignored; write them as YYYY-MM-DD", e.from.path, e.badDate, e.ID))
	}
	linkCorrections(result.Engrams)
	return result, nil
}

// present returns a stored engram as it stands at now, and as it is known outside its file.
func (src *source) present(stored *Engram, now time.Time) Engram {
	e := *stored
	e.from, e.Origin = src, src.origin
	e.Strength, e.Expired = e.StrengthAt(now), !e.validAt(now)
	if src.scope != "" {
		e.ID, e.Supersedes, e.SupersededBy = src.qualify(e.ID), src.qualifyAll(e.Supersedes), src.qualifyAll(e.SupersededBy)
		if e.Scope == globalScope {
			e.Scope = src.scope
		}
	}
	return e
}

// invalid lists the records that are not valid, with a warning for each of the first few.
func (d *document) invalid(path string) (invalid []Invalid, warnings []string) {
	const named = 5
	first, shared := map[string]int{}, false
	for i, r := range d.records {
		if r.problem == "" {
			if first[r.id] == 0 {
				first[r.id] = i + 1
			} else if !shared {
				shared = true
				warnings = append(warnings, fmt.Sprintf("%s: records %d and %d both have the id %.40s, which reaches only the first; "+
					"give the second another id in an editor", path, first[r.id], i+1, r.id))
			}
			continue
		}
		invalid = append(invalid, Invalid{Path: path, Record: i + 1, ID: r.id, Reason: r.problem})
		if len(invalid) <= named {
			warnings = append(warnings, fmt.Sprintf("%s: record %d (%.40s) is kept but not used: %s", path, i+1, cmp.Or(r.id, "no id"), r.problem))
		}
	}
	if len(invalid) > named {
		warnings = append(warnings, fmt.Sprintf("%s: %d more records are kept but not used", path, len(invalid)-named))
	}
	return invalid, warnings
}

// linkCorrections tells each engram of the corrections that name it. Its own record does not when it
// is in another file.
func linkCorrections(engrams []Engram) {
	corrections := map[string][]string{}
	for _, e := range engrams {
		for _, old := range e.Supersedes {
			// A pack or an additional store cannot supersede the user's own engrams.
			if old != e.ID && !e.from.pack {
				corrections[old] = append(corrections[old], e.ID)
			}
		}
	}
	for i := range engrams {
		e := &engrams[i]
		for _, id := range corrections[e.ID] {
			if !slices.Contains(e.SupersededBy, id) {
				e.SupersededBy = append(slices.Clip(e.SupersededBy), id)
			}
		}
	}
}

// find returns the engram that has ref as its id or, in any case, as the end of it after a dash, with or
// without its zeros.
// The errors are NotFound, Ambiguous, and Damaged for a record that is not valid.
func (r Result) find(ref string) (Engram, error) {
	ref = strings.Trim(ref, " \t\r\n[]")
	var found []Engram
	for _, e := range r.Engrams {
		if strings.EqualFold(e.ID, ref) {
			return e, nil
		}
		id := strings.ToUpper(e.ID)
		matches := strings.HasSuffix(id, "-"+strings.ToUpper(ref)) || ref != "" && strings.HasSuffix(id, fmt.Sprintf("-%03s", ref))
		if matches && (len(found) == 0 || found[0].ID != e.ID) {
			found = append(found, e)
		}
	}
	for _, bad := range r.Invalid {
		if ref != "" && strings.EqualFold(bad.ID, ref) {
			return Engram{}, store.Errorf(store.Damaged, "%s is not a valid engram: %s", bad.ID, bad.Reason).
				Hintf("mend record %d of %s", bad.Record, bad.Path)
		}
	}
	switch len(found) {
	case 0:
		return Engram{}, noEngram(ref)
	case 1:
		return found[0], nil
	}
	return Engram{}, store.Errorf(store.Ambiguous, "the ids of %d engrams end in %q, among them %s and %s", len(found), ref, found[0].ID, found[len(found)-1].ID).
		Hintf("give the whole id")
}

func noEngram(id string) error {
	return store.Errorf(store.NotFound, "there is no engram %q", id).Hintf("'cairn engrams list --all' shows the ids")
}
