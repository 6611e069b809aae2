package plur

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"cairn/store/sys/textfmt"
)

const (
	active           = "active"
	locked           = "locked"
	globalScope      = "global"
	initialStrength  = 0.7  // the strength of a new engram
	strengthMin      = 0.05 // what strength fades towards
	dailyDecay       = 0.05
	feedbackHoldDays = 90 // how long positive feedback lasts before it decays too
	monthlyTrust     = 0.95
)

// Engram is one lesson. Its lists and times are shared with the store, and must not be changed.
type Engram struct {
	ID        string  `json:"id"`
	Statement string  `json:"statement"`
	Scope     string  `json:"scope"`
	Status    string  `json:"status"`   // active, dormant, retired or candidate
	Strength  float64 `json:"strength"` // from 0 to 1, as it has faded by now

	Type       string   `json:"type"`       // behavioral, terminological, procedural or architectural
	Visibility string   `json:"visibility"` // private, public or template
	Commitment string   `json:"commitment"` // exploring, leaning, decided, locked, draft or ""
	Tags       []string `json:"tags"`
	Domain     string   `json:"domain"`
	Rationale  string   `json:"rationale"`
	Source     string   `json:"source"`
	Pinned     bool     `json:"pinned"`
	Expired    bool     `json:"expired"` // today is outside the dates for which it holds

	Created      *time.Time `json:"created_at"`
	LastAccessed *time.Time `json:"last_accessed"`
	Recalls      int        `json:"recalls"`
	Writes       int        `json:"writes"` // how often it has been learned, less how often forgotten
	Feedback     Signals    `json:"feedback"`

	Supersedes   []string `json:"supersedes"`    // the engrams that it corrects
	SupersededBy []string `json:"superseded_by"` // its corrections

	// Origin is "" for the store's own engrams, else "pack:NAME" or "store:SCOPE".
	Origin string `json:"origin"`

	stored                float64 // the strength on the day of LastAccessed
	weight                float64 // what consolidation and emotional weight make of its score
	validFrom, validUntil string
	badDate               string // a date that decides its strength or its force, and is not understood
	from                  *source
}

// Signals counts the feedback on an engram.
type Signals struct {
	Positive int `json:"positive"`
	Negative int `json:"negative"`
	Neutral  int `json:"neutral"`
}

// readEngram takes a valid record.
func readEngram(n *yaml.Node) *Engram {
	e := &Engram{
		ID:           textAt(n, "id"),
		Statement:    textAt(n, "statement"),
		Scope:        textAt(n, "scope"),
		Status:       textAt(n, "status"),
		Type:         textAt(n, "type"),
		Visibility:   cmp.Or(textAt(n, "visibility"), "private"),
		Commitment:   textAt(n, "commitment"),
		Tags:         textsAt(n, "tags"),
		Domain:       textAt(n, "domain"),
		Rationale:    textAt(n, "rationale"),
		Source:       textAt(n, "source"),
		Pinned:       flagAt(n, "pinned"),
		Created:      parseTime(cmp.Or(textAt(n, "created_at"), textAt(n, "temporal", "learned_at"))),
		LastAccessed: parseTime(textAt(n, "activation", "last_accessed")),
		Recalls:      countAt(n, 0, "activation", "frequency"),
		Writes:       countAt(n, countAt(n, 1, "reference_count"), "write_count"),
		Feedback: Signals{
			Positive: countAt(n, 0, "feedback_signals", "positive"),
			Negative: countAt(n, 0, "feedback_signals", "negative"),
			Neutral:  countAt(n, 0, "feedback_signals", "neutral"),
		},
		Supersedes:   textsAt(n, "relations", "supersedes"),
		SupersededBy: textsAt(n, "relations", "superseded_by"),
		stored:       numberAt(n, initialStrength, "activation", "retrieval_strength"),
		weight:       1 + 0.04*(numberAt(n, 5, "episodic", "emotional_weight")-5),
		validFrom:    textAt(n, "temporal", "valid_from"),
		validUntil:   textAt(n, "temporal", "valid_until"),
	}
	for _, date := range []string{textAt(n, "activation", "last_accessed"), e.validFrom, e.validUntil} {
		if date != "" && parseTime(date) == nil {
			e.badDate = date
		}
	}
	if flagAt(n, "consolidated") {
		e.weight *= 1.1
	}
	return e
}

// StrengthAt returns the strength that e has at t if it is not used before then. The engrams of a
// pack do not fade.
func (e Engram) StrengthAt(t time.Time) float64 {
	if e.LastAccessed == nil || e.from != nil && e.from.pack {
		return e.stored
	}
	days := max(0, math.Floor(t.Sub(*e.LastAccessed).Hours()/24))
	if days == 0 {
		return e.stored
	}
	strength := strengthMin + (e.stored-strengthMin)*math.Exp(-dailyDecay*days)
	if e.Feedback.Positive > 0 && days > feedbackHoldDays && e.Commitment != locked {
		return max(0.1, strength*math.Pow(monthlyTrust, (days-feedbackHoldDays)/30))
	}
	return strength
}

// validAt reports whether t is within the engram's dates, of which the last day counts whole.
func (e Engram) validAt(t time.Time) bool {
	if e.validFrom == "" && e.validUntil == "" {
		return true
	}
	from, until := parseTime(e.validFrom), parseTime(e.validUntil)
	if until != nil && len(e.validUntil) <= len(time.DateOnly) {
		until = new(until.AddDate(0, 0, 1))
	}
	return (from == nil || !t.Before(*from)) && (until == nil || t.Before(*until))
}

func (e Engram) isActive() bool { return e.Status == active && !e.Expired }

// matchesScope reports whether e passes a filter on scope. As in PLUR, the engrams of an additional store pass
// every filter, since the user chose to mount it; but one project's stay out of another's.
func (e Engram) matchesScope(filter string) bool {
	return scopeMatches(filter, e.Scope) || e.from.scope != "" && !strings.HasPrefix(e.Scope, "project:")
}

// contentHash is the hash by which PLUR knows a statement again.
func contentHash(statement string) string {
	sum := sha256.Sum256([]byte(normalize(statement)))
	return hex.EncodeToString(sum[:])
}

// normalize drops a statement's case, punctuation and spacing, by JavaScript's rules for each.
func normalize(statement string) string {
	lower := strings.ToLower(statement)
	if strings.ContainsAny(statement, "Σİ") { // the two letters whose small form is not one for one
		lower = cases.Lower(language.Und).String(statement)
	}
	return textfmt.OneLine(strings.Map(func(r rune) rune {
		switch {
		case inWord(r):
			return r
		case r == '\ufeff' || unicode.IsSpace(r) && r != '\u0085':
			return ' '
		}
		return -1
	}, lower))
}

// wording is what two statements share if they teach the same lesson: their words, without the case and
// the punctuation of a sentence. PLUR's hash drops every sign, so it cannot tell C++ from C#, or 1.5 from 15.
func wording(statement string) string {
	words := strings.Fields(statement)
	for i, word := range words {
		bare := strings.TrimRight(strings.TrimLeft(word, "\"'`(“‘«¿¡"), "\"'`)”’».,;:!?…。，！？")
		switch {
		case bare == "": // a sign alone, as in "git add ."
		case strings.ContainsFunc(bare, func(r rune) bool { return !inWord(r) && r != '\'' }):
			words[i] = bare // case matters in a flag or a path
		default:
			words[i] = strings.ToLower(bare)
		}
	}
	return strings.Join(words, " ")
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || r == '_' || r > unicode.MaxASCII && unicode.IsMark(r)
}
