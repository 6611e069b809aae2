package plur

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sys/textfmt"
)

const (
	defaultBudget = 2000
	perDomain     = 10
)

// Injection is the engrams that a prompt would be given.
type Injection struct {
	Engrams  []Engram `json:"engrams"`
	Text     string   `json:"text"` // a line for each: "[id] statement"
	Tokens   int      `json:"tokens"`
	Budget   int      `json:"budget"`
	LeftOut  int      `json:"left_out"` // how many more were relevant, and had no room
	Scope    string   `json:"scope"`    // "" for every scope
	Warnings []string `json:"warnings,omitempty"`
}

// Inject chooses the engrams for a prompt, much as PLUR does: pinned ones first, in at most half of
// the budget, then the rest by relevance and strength. With no prompt, strength alone decides. An
// engram that has been corrected, or is in a pack marked on_request, is never among them. It writes nothing.
//
// A scope of "" is the project's, and a budget of 0 tokens is the store's injection_budget, or 2,000.
// Outside any project a prompt draws on every scope, as in PLUR; with no prompt either, nothing
// says that a project's engrams apply, and they are left out.
// The errors are those of [Store.List].
func (s *Store) Inject(prompt, scope string, budget int) (Injection, error) {
	all, err := s.readAll()
	if err != nil {
		return Injection{}, err
	}
	if budget <= 0 {
		config, _ := readSettings(s.path(configFile)) // readAll has warned of it
		budget = countAt(config, defaultBudget, "injection_budget")
	}
	scope = cmp.Or(scope, s.Scope())
	unguided := scope == "" && len(terms(prompt)) == 0
	usable := func(e *Engram) bool {
		if e.from.manifest.onRequest || unguided && strings.HasPrefix(e.Scope, "project:") && !e.from.nearby {
			return false
		}
		return e.isActive() && e.Commitment != "draft" && e.matchesScope(scope) && (scope != globalScope || e.Scope == globalScope)
	}
	in := Injection{Engrams: []Engram{}, Budget: budget, Scope: scope, Warnings: all.Warnings}
	in.fill(rank(all.Engrams, relevance(all.Engrams, prompt, s.now(), usable), usable))
	return in, nil
}

// relevance scores the usable engrams for a prompt. Those far below the best get 0.
func relevance(engrams []Engram, prompt string, now time.Time, usable func(*Engram) bool) []float64 {
	query, scores, best := terms(prompt), make([]float64, len(engrams)), 1.0
	for i := range engrams {
		if e := &engrams[i]; usable(e) {
			scores[i] = e.score(prompt, query, now)
			best = max(best, scores[i])
		}
	}
	for i := range scores {
		if len(query) > 0 && !engrams[i].Pinned && scores[i]*10/best < 0.3 {
			scores[i] = 0
		}
	}
	return scores
}

func (e Engram) score(prompt string, query []term, now time.Time) float64 {
	hits := e.hits(query) + e.from.manifest.hits(prompt)
	if e.Pinned {
		hits = 2 * max(hits, 0.5)
	}
	if hits == 0 {
		return 0
	}
	net := float64(e.Feedback.Positive - e.Feedback.Negative)
	trust := 1 + min(0.05*net, 0.3)
	if net < 0 {
		trust = max(1+0.1*net, 0.5)
	}
	score := hits * max(e.Strength, 0.001) * trust * e.weight
	if e.LastAccessed != nil && (e.Commitment == "exploring" || e.Commitment == "leaning") {
		// A new engram is not penalised for lacking feedback in its first week.
		score += 0.2 * min(max(1-now.Sub(*e.LastAccessed).Hours()/(7*24), 0), 1)
	}
	return score
}

// hits counts a word of the query in the tags or the domain as one, and in the statement as a half.
func (e Engram) hits(query []term) (hits float64) {
	if len(query) == 0 {
		return 1
	}
	tags, domain, statement := words(strings.Join(e.Tags, " ")), words(e.Domain), words(e.Statement)
	for _, t := range query {
		hits += float64(min(t.count(tags), 1)+min(t.count(domain), 1)) + 0.5*float64(min(t.count(statement), 1))
	}
	return hits
}

// fill takes as many of the ranked engrams as the budget has room for.
func (in *Injection) fill(ranked []Engram) {
	var lines []string
	spent, inDomain := 0, map[string]int{}
	take := func(e Engram, limit int) bool {
		line := fmt.Sprintf("[%s] %s", e.ID, textfmt.OneLine(e.Statement))
		cost := store.Tokens(line) + 1
		domain, _, _ := strings.Cut(e.Domain, ".")
		if spent+cost > limit || !e.Pinned && domain != "" && inDomain[domain] >= perDomain {
			return false
		}
		// Packs and additional stores are written by others, and have passed no guard on their way in.
		if e.Origin != "" {
			if err := store.GuardError(guard.Scan(line)); err != nil {
				in.Warnings = append(in.Warnings, fmt.Sprintf("%s of %s is left out: %v", e.ID, e.Origin, err))
				return true
			}
		}
		spent += cost
		inDomain[domain]++
		lines, in.Engrams = append(lines, line), append(in.Engrams, e)
		return true
	}
	ranked = slices.DeleteFunc(ranked, func(e Engram) bool { return e.Pinned && take(e, in.Budget/2) })
	for _, e := range ranked {
		if !take(e, in.Budget) {
			in.LeftOut++
		}
	}
	in.Text = strings.Join(lines, "\n")
	in.Tokens = store.Tokens(in.Text)
}
