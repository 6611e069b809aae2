package merge

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Reason says why a record is not synced. The values are part of the JSON contract.
type Reason string

// The reasons.
const (
	Private   Reason = "private"
	Local     Reason = "local"          // its scope
	Personal  Reason = "personal_scope" // and the remote is set to take shared scopes only
	Invalid   Reason = "invalid"
	Retired   Reason = "retired" // before it was ever shared
	Secret    Reason = "secret"
	Quotes    Reason = "quotes_private"
	Unsafe    Reason = "unsafe"    // the guard refuses its text
	Rewritten Reason = "rewritten" // the remote has put another statement under its id
)

// minQuoteLength is the length in bytes below which a statement may turn up in other text by chance.
const minQuoteLength = 12

// skipReason returns what keeps a record from any remote, or "".
func skipReason(r Record) Reason {
	switch visibility := text(r.Node, "visibility"); {
	case !r.Valid:
		return Invalid
	case isLocal(r.Node):
		return Local
	case visibility != "public" && visibility != "template":
		return Private
	}
	return ""
}

func scopeKind(n *yaml.Node) string {
	scope := strings.ToLower(strings.TrimSpace(text(n, "scope")))
	if end := strings.IndexAny(scope, ":/"); end >= 0 {
		return scope[:end]
	}
	return scope
}

func isLocal(n *yaml.Node) bool { return scopeKind(n) == "local" }

func isShared(n *yaml.Node) bool {
	return slices.Contains([]string{"project", "group", "team", "space", "org", "public"}, scopeKind(n))
}

// markSkipped gives a reason to each record that must stay where it is.
func (p *Plan) markSkipped(local, remote []*entry, sharedOnly bool) {
	for _, l := range local {
		switch l.reason = cmp.Or(l.reason, skipReason(l.Record)); {
		case l.reason != "":
		case sharedOnly && l.peer == nil && !isShared(l.Node):
			l.reason = Personal
		case l.peer == nil && retired(l):
			l.reason = Retired
		case l.addsText(p.holdsSecret):
			l.reason = Secret
		case l.addsText(func(s string) bool { return !plainWord(s) && s != text(l.Node, "statement") && p.private.in(s) }):
			l.reason = Quotes
		}
	}
	for _, r := range remote {
		switch {
		case r.reason != "":
		case !r.Valid:
			r.reason = Invalid
		case isLocal(r.Node):
			r.reason = Local
		case r.peer != nil && skipReason(r.Record) != "":
			r.reason = Private
		case r.addsText(p.unsafe):
			r.reason = Unsafe
		}
	}
}

// withOwnScopeSources returns a copy of an engram with only its sources in the scope where it was first
// learned. The others would tell the remote of the person's other projects, and of local lessons.
func withOwnScopeSources(engram *yaml.Node) *yaml.Node {
	return rebuild(engram, func(key string, list *yaml.Node) *yaml.Node {
		if key != "sources" || list.Kind != yaml.SequenceNode {
			return list
		}
		return rebuild(list, func(_ string, source *yaml.Node) *yaml.Node {
			if text(source, "scope") != text(list.Content[0], "scope") {
				return nil
			}
			return source
		})
	})
}

// addsText reports whether e has a text that its peer lacks and that satisfies match.
func (e *entry) addsText(match func(string) bool) bool {
	known := map[string]bool{}
	if e.peer != nil {
		anyText(e.peer.Node, func(s string) bool { known[s] = true; return false })
	}
	return anyText(e.Node, func(s string) bool { return !known[s] && match(s) })
}

// plainWord reports whether s is like the keys, numbers and dates that make up
// most of a record: too little to be a quotation or an instruction.
func plainWord(s string) bool {
	return len(s) <= 24 && (strings.Trim(s, "abcdefghijklmnopqrstuvwxyz_") == "" || strings.Trim(s, "0123456789.:-TZ") == "")
}

// statements is a set of statements in lower case, indexed by how they start.
type statements map[string][]string

// privateText returns the statements of the records that no remote may have.
func privateText(list []Record) statements {
	set := statements{}
	for _, r := range list {
		s := strings.ToLower(strings.Trim(text(r.Node, "statement"), " .\n"))
		if len(s) >= minQuoteLength && skipReason(Record{Node: r.Node, Valid: true}) != "" {
			set[s[:minQuoteLength]] = append(set[s[:minQuoteLength]], s)
		}
	}
	return set
}

// in reports whether s quotes one of the statements.
func (set statements) in(s string) bool {
	for s = strings.ToLower(s); len(s) >= minQuoteLength; s = s[1:] {
		for _, statement := range set[s[:minQuoteLength]] {
			if strings.HasPrefix(s, statement) {
				return true
			}
		}
	}
	return false
}
