package tidy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// recentConversations is how many are read when none is named.
const recentConversations = 50

// Reason says why a [Fact] is proposed.
type Reason string

// The reasons. Inferred facts come from a model.
const (
	Requested  Reason = "requested"
	Correction Reason = "correction"
	Preference Reason = "preference"
	Inferred   Reason = "model"
)

// Fact is a memory entry suggested by a conversation. It is valid input for [memory.Store.Add].
type Fact struct {
	ID        string        `json:"id"` // a hash of the target and the text
	Target    memory.Target `json:"target"`
	Text      string        `json:"text"`
	Reason    Reason        `json:"reason"`
	Said      string        `json:"said"` // the user's own words
	SessionID string        `json:"session_id"`
	MessageID int64         `json:"message_id"`
	Title     string        `json:"title"` // what the conversation is called
	Time      sessions.Time `json:"time"`
}

// Facts lists the facts found in some conversations that memory lacks.
type Facts struct {
	Suggestions   []Fact   `json:"suggestions"`   // the latest first, and then the model's
	Conversations int      `json:"conversations"` // how many were read
	Warnings      []string `json:"warnings,omitempty"`

	entries []string
	grams   lexicon
	purged  func(string) bool
	targets map[memory.Target]memory.Target    // the agent's own file for each usual target
	hidden  func(memory.Target, string) string // why the agent would keep a text from its model
	secrets *guard.Secrets
	turns   []userTurn // the latest first
}

// userTurn is a message from the user.
type userTurn struct {
	sessions.Message
	title        string
	calledMemory bool // the agent called its memory tool in answer
}

// SuggestFacts proposes, without a model, entries from what the user typed in the conversation
// that ref names, or in the most recent ones if it is empty. It leaves out what memory holds, what
// was purged and what the guard would refuse. It fails as [sessions.DB.Show] and [memory.Store.Read] do.
func SuggestFacts(ctx context.Context, mem *memory.Store, db *sessions.DB, ref string) (f Facts, err error) {
	f.Suggestions, f.secrets, f.hidden = []Fact{}, mem.Secrets(), mem.Rules().HiddenReason
	files, errs := mem.Unscanned().ReadAll()
	if err := cmp.Or(errs...); err != nil {
		return Facts{}, err
	}
	f.targets = map[memory.Target]memory.Target{memory.Notes: mem.Default(), memory.Profile: mem.Default()}
	for _, file := range files {
		if file.Target == memory.Profile {
			f.targets[memory.Profile] = file.Target
		}
		f.entries = append(f.entries, file.Texts()...)
	}
	if f.purged, err = mem.Purged(); err != nil {
		return Facts{}, err
	}
	if err := f.read(ctx, db, ref); err != nil {
		return Facts{}, err
	}
	for _, turn := range f.turns {
		for _, s := range statements(turn.Message) {
			// If the agent saved something in this turn, its wording may differ widely from the user's, so a loose match counts.
			text := s.entry()
			if turn.calledMemory {
				if _, score := f.grams.nearest(text, f.entries); score >= sameSubject {
					continue
				}
			}
			f.add(turn, Fact{Target: s.target(), Text: text, Reason: s.reason, Said: s.said})
		}
	}
	return f, nil
}

func (f *Facts) read(ctx context.Context, db *sessions.DB, ref string) error {
	refs := []string{ref}
	if ref == "" {
		page, err := db.List(ctx, sessions.Filter{Order: sessions.ByActivity, BeforeNew: true})
		if err != nil {
			return err
		}
		refs = nil
		for _, session := range page.Sessions {
			if !Unattended(session) && len(refs) < recentConversations {
				refs = append(refs, session.ID)
			}
		}
	}
	for _, ref := range refs {
		transcript, err := db.Show(ctx, ref, sessions.ShowOptions{})
		if err != nil {
			return err
		}
		if f.Conversations++; !Unattended(transcript.Session) {
			f.turns = append(f.turns, userTurns(transcript, f.secrets)...)
		}
	}
	return nil
}

// Unattended reports whether a session's user messages come from a program rather than a person.
func Unattended(s sessions.Session) bool {
	return s.Source == "cron" || s.Source == "subagent" || s.Source == "tool"
}

func userTurns(t sessions.Transcript, secrets *guard.Secrets) (turns []userTurn) {
	calledMemory := false
	for _, m := range slices.Backward(t.Messages) {
		calledMemory = calledMemory || slices.ContainsFunc(m.ToolCalls, func(c sessions.ToolCall) bool { return c.Name == "memory" })
		if m.FromPerson() {
			// Mask before sentence splitting, which could separate a secret from its label.
			m.Text, m.Typed = secrets.Mask(m.Text), secrets.Mask(m.Typed)
			turns, calledMemory = append(turns, userTurn{m, t.Session.Name(), calledMemory}), false
		}
	}
	return turns
}

// holds reports whether the closest entry or suggestion has the words of text, in their order. A text with any other
// word may be a correction, so it is not held.
func (f *Facts) holds(text string) bool {
	known := slices.Clone(f.entries)
	for _, fact := range f.Suggestions {
		known = append(known, fact.Text)
	}
	closest, score := f.grams.nearest(text, known)
	rest := words(closest)
	for _, word := range words(text) {
		if at := slices.Index(rest, word); at >= 0 {
			rest = rest[at+1:]
		} else if !IsStopWord(word) && word != "s" { // the s of a possessive
			return false
		}
	}
	return score >= muchAlike
}

// add proposes a fact unless it is known, or could not be stored and shown to the agent.
func (f *Facts) add(turn userTurn, fact Fact) {
	verdict := guard.Scan(fact.Text)
	fact.Target = cmp.Or(f.targets[fact.Target], fact.Target)
	fact.Text = strings.TrimSpace(verdict.Cleaned)
	if memory.Admits(fact.Text) != nil || !verdict.Allowed() || f.hidden(fact.Target, fact.Text) != "" || f.purged(fact.Text) ||
		strings.Contains(strings.ToUpper(f.secrets.Mask(fact.Text)), guard.Mask) || f.holds(fact.Text) {
		return
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s", fact.Target, fact.Text))
	fact.ID, fact.Said = fmt.Sprintf("%x", sum[:3]), f.secrets.Mask(fact.Said)
	fact.SessionID, fact.MessageID, fact.Title, fact.Time = turn.SessionID, turn.ID, f.secrets.MaskExcerpt(turn.title), turn.Time
	f.Suggestions = append(f.Suggestions, fact)
}

// Pick returns the facts with the given ids, or every one for "all". An id that is not proposed is
// [store.NotFound].
func (f Facts) Pick(ids []string) ([]Fact, error) {
	for _, id := range ids {
		if id != "all" && !slices.ContainsFunc(f.Suggestions, func(fact Fact) bool { return fact.ID == id }) {
			return nil, store.Errorf(store.NotFound, "no fact with the id %q is proposed", id).
				Hintf("memory may hold it by now; list the facts again, and give their ids or all")
		}
	}
	return slices.DeleteFunc(slices.Clone(f.Suggestions), func(fact Fact) bool {
		return !slices.Contains(ids, "all") && !slices.Contains(ids, fact.ID)
	}), nil
}
