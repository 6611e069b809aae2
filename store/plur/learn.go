package plur

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/guard"
)

// Lesson is what to learn. Only Statement is needed.
type Lesson struct {
	Statement  string
	Scope      string // by default the project's, else global
	Type       string // by default behavioral
	Visibility string // by default private
	Tags       []string
	Domain     string // dotted, such as ops.deploy
	Rationale  string
	Source     string // who or what it comes from
	Pinned     bool

	Force bool // store text that the guard refuses; for a person's own request only
}

// clean makes l fit to store, and fills in its type and visibility.
func (l *Lesson) clean(secrets *guard.Secrets) (err error) {
	if err := sanitize(secrets, l.Force, &l.Statement, &l.Scope, &l.Domain, &l.Rationale, &l.Source); err != nil {
		return err
	}
	if l.Tags, err = cleanTags(secrets, l.Force, l.Tags); err != nil {
		return err
	}
	if l.Statement == "" {
		return store.Errorf(store.BadArguments, "the statement is empty").Hintf("say what to remember, in a sentence")
	}
	if strings.ContainsFunc(l.Scope, unicode.IsControl) {
		return store.Errorf(store.BadArguments, "the scope %q is not one line", l.Scope).Hintf("use one such as global or project:NAME")
	}
	if l.Type, err = choose("type", l.Type, types); err != nil {
		return err
	}
	l.Visibility, err = choose("visibility", l.Visibility, visibilities)
	return err
}

// choose returns word if it is among words, and the first of them for "".
func choose(what, word, words string) (string, error) {
	allowed := strings.Fields(words)
	chosen := cmp.Or(strings.ToLower(strings.TrimSpace(word)), allowed[0])
	if !slices.Contains(allowed, chosen) {
		return "", store.Errorf(store.BadArguments, "%q is not a %s", word, what).Hintf("choose one of %s", strings.Join(allowed, ", "))
	}
	return chosen, nil
}

// Learn stores a lesson and returns its engram. A statement that is known already, in the same
// [wording], adds weight to that engram and makes no new one.
//
// The errors are BadArguments, Blocked, TooLong, ReadOnly, Busy and Damaged.
func (s *Store) Learn(ctx context.Context, lesson Lesson) (Result, error) {
	if err := s.home.Writable(); err != nil {
		return Result{}, err
	}
	if lesson.Scope == "" {
		scope, err := s.projectScope()
		if err != nil {
			return Result{}, err
		}
		lesson.Scope = scope
	}
	asked := lesson
	if err := lesson.clean(s.home.Secrets()); err != nil {
		return Result{}, err
	}
	lesson.Scope = cmp.Or(lesson.Scope, globalScope)
	var id, summary string
	own := &source{path: s.path(engramsFile)}
	doc, err := s.updateJournaled(ctx, own.path, engramShape, func(doc *document, change *store.Record) (events []event, err error) {
		var e event
		switch duplicates := doc.duplicates(lesson.Statement, s.now()); {
		case len(duplicates) == 0:
			e, err = s.create(doc, lesson, nil)
			summary = fmt.Sprintf("Learned %s in %s.", e.EngramID, lesson.Scope)
		case inScope(duplicates, lesson.Scope) != nil:
			e, summary = s.mergeLesson(inScope(duplicates, lesson.Scope), lesson)
		default:
			e, summary = s.recordRecurrence(duplicates[0], lesson)
		}
		id, change.Summary = e.EngramID, fmt.Sprintf("Learned %s in %s.", e.EngramID, lesson.Scope)
		return []event{e}, err
	})
	if err != nil {
		return Result{}, err
	}
	result := s.changed(own, doc, summary, id)
	result.warnOfIgnoredFields(asked, lesson)
	return result, nil
}

// warnOfIgnoredFields warns of the requested fields that the first engram lacks because it already existed.
func (r *Result) warnOfIgnoredFields(asked, clean Lesson) {
	if len(r.Engrams) == 0 {
		return
	}
	e := r.Engrams[0]
	var kept []string
	for _, f := range []struct {
		name    string
		differs bool
	}{
		{"visibility (" + e.Visibility + ")", asked.Visibility != "" && clean.Visibility != e.Visibility},
		{"type", asked.Type != "" && clean.Type != e.Type},
		{"tags", slices.ContainsFunc(clean.Tags, func(tag string) bool { return !slices.Contains(e.Tags, tag) })},
		{"domain", clean.Domain != "" && clean.Domain != e.Domain},
		{"rationale", clean.Rationale != "" && clean.Rationale != e.Rationale},
	} {
		if f.differs {
			kept = append(kept, f.name)
		}
	}
	if len(kept) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s was known already, and keeps its own %s; "+
			"to change that, use 'cairn engrams correct %[1]s STATEMENT' with the flags you want", e.ID, strings.Join(kept, ", ")))
	}
}

// duplicates returns the active, uncorrected engrams with the same wording as statement. Only those are worth reinforcing,
// since no other is put in a prompt.
func (d *document) duplicates(statement string, now time.Time) (duplicates []*record) {
	said := wording(statement)
	for i, r := range d.records {
		if e := r.engram; e != nil && e.Status == active && len(e.SupersededBy) == 0 && e.validAt(now) && wording(e.Statement) == said {
			duplicates = append(duplicates, &d.records[i])
		}
	}
	return duplicates
}

func inScope(records []*record, scope string) *record {
	if i := slices.IndexFunc(records, func(r *record) bool { return r.engram.Scope == scope }); i >= 0 {
		return records[i]
	}
	return nil
}

func (s *Store) create(doc *document, l Lesson, supersedes []string) (event, error) {
	now := s.now()
	id, err := s.nextID(doc, now)
	if err != nil {
		return event{}, err
	}
	n := mapping(
		"id", id, "version", 2, "status", active, "type", l.Type, "scope", l.Scope, "visibility", l.Visibility,
		"created_at", instant(now), "updated_at", instant(now),
		"statement", l.Statement, "rationale", l.Rationale, "source", l.Source, "domain", l.Domain, "tags", l.Tags,
		"activation", newActivation(now),
		"feedback_signals", mapping("positive", 0, "negative", 0, "neutral", 0),
		"content_hash", contentHash(l.Statement), "commitment", "leaning", "write_count", 1,
	)
	push(n, "sources", l.sourceNode(now))
	if l.Pinned {
		set(n, "pinned", true)
	}
	if len(supersedes) > 0 {
		set(n, "relations", mapping("supersedes", supersedes))
	}
	doc.add(n)
	return event{Event: "engram_created", EngramID: id, Data: map[string]any{"type": l.Type, "scope": l.Scope}}, nil
}

func newActivation(now time.Time) *yaml.Node {
	return mapping("retrieval_strength", initialStrength, "storage_strength", 1, "frequency", 0, "last_accessed", day(now))
}

// sourceNode returns an item for an engram's list of sources.
func (l Lesson) sourceNode(now time.Time) *yaml.Node {
	return mapping("scope", l.Scope, "session_id", nil, "stored_at", instant(now))
}

// reinforce notes that the engram of r has been learned once more.
func (s *Store) reinforce(r *record, l Lesson) *yaml.Node {
	n := r.edit()
	set(n, "write_count", r.engram.Writes+1)
	set(n, "content_hash", contentHash(r.engram.Statement))
	push(n, "sources", l.sourceNode(s.now()))
	if l.Pinned {
		set(n, "pinned", true)
	}
	return n
}

func (s *Store) mergeLesson(r *record, l Lesson) (event, string) {
	s.reinforce(r, l)
	writes := r.engram.Writes + 1
	data := map[string]any{"matched_on": "content_hash", "write_count_after": writes, "scope": l.Scope}
	return event{Event: "engram_duplicate_absorbed", EngramID: r.id, Data: data},
		fmt.Sprintf("Known already as %s, which has now been learned %d times.", r.id, writes)
}

// recordRecurrence records that an engram has been learned in another scope. From the second time on it becomes global, and its
// commitment rises.
func (s *Store) recordRecurrence(r *record, l Lesson) (event, string) {
	n := s.reinforce(r, l)
	times, scope, commitment := countAt(n, 0, "recurrence_count")+1, r.engram.Scope, r.engram.Commitment
	set(n, "recurrence_count", times)
	if times >= 2 {
		if sharedScope(scope) {
			scope = globalScope
		}
		if commitment == "decided" && !s.disputed(r.id) {
			commitment = locked
			ensure(n, "locked_at", instant(s.now()))
			ensure(n, "locked_reason", fmt.Sprintf("learned again in other scopes %d times", times))
		}
		commitment = cmp.Or(nextCommitment(commitment), "leaning")
		set(n, "scope", scope)
		set(n, "commitment", commitment)
	}
	summary := fmt.Sprintf("Known already as %s, in %s.", r.id, scope)
	switch {
	case scope != r.engram.Scope:
		summary = fmt.Sprintf("Known already as %s, which has come up in several scopes and is now global.", r.id)
	case !scopeMatches(l.Scope, scope):
		summary += " Learned outside that scope once more, it becomes global."
	}
	return event{Event: "recurrence_detected", EngramID: r.id, Data: map[string]any{
		"previous_scope": r.engram.Scope, "new_scope": scope, "recurrence_count": times,
		"previous_commitment": r.engram.Commitment, "new_commitment": commitment,
	}}, summary
}

// disputed reports whether PLUR may hold an engram to contradict another, which keeps it from being locked.
func (s *Store) disputed(id string) bool {
	tensions, _ := store.ReadText(s.path("tensions.yaml")) // most stores have none
	return strings.Contains(tensions.Text, id)
}

// nextCommitment returns the commitment after positive feedback, which never locks an engram.
func nextCommitment(commitment string) string {
	switch commitment {
	case "exploring":
		return "leaning"
	case "leaning":
		return "decided"
	}
	return commitment
}

// changed reports a change to the engrams with the given ids, as they now stand in doc.
func (s *Store) changed(src *source, doc *document, summary string, ids ...string) Result {
	invalid, warnings := doc.invalid(src.path)
	if doc.historyErr != nil {
		warnings = append(warnings, "the change is made, but is missing from PLUR's history: "+doc.historyErr.Error())
	}
	if doc.indexErr != nil {
		warnings = append(warnings, fmt.Sprintf("the change is made, but PLUR's index %s lacks it (%v); rebuild it with `plur sync --full`",
			indexFile, doc.indexErr))
	}
	result := Result{Engrams: []Engram{}, Invalid: append([]Invalid{}, invalid...), Summary: summary, Warnings: warnings}
	for _, id := range ids {
		if r := doc.engram(src, id); r != nil {
			result.Engrams = append(result.Engrams, src.present(r.engram, s.now()))
		}
	}
	return result
}

// engram returns the valid record that src shows as id, or nil.
func (d *document) engram(src *source, id string) *record {
	for i, r := range d.records {
		if r.engram != nil && (r.id == id || src.scope != "" && src.qualify(r.id) == id) {
			return &d.records[i]
		}
	}
	return nil
}
