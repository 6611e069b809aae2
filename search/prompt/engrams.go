package prompt

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/guard"
	"cairn/store/plur"
	"cairn/store/sys/textfmt"
)

const engramsHeading = "## Engrams"

// engrams returns the block of the engrams that PLUR's store gives the project for c's question, then
// one for each that the guard keeps out. With no store there is no block.
func (c *Context) engrams(home store.Home) []agent.Block {
	b := agent.Block{Name: agent.Engrams, Title: "Engrams", Extra: true}
	var chosen plur.Injection
	shared, err := plur.Locate(home, "")
	switch {
	case err == nil && shared.Exists():
		b.Source = shared.Dir()
		chosen, err = shared.Inject(c.Query, "", 0)
	case !store.Is(err, store.BadArguments):
		return nil
	}
	if err != nil {
		b.Reason, b.Faulty = agent.Because("unreadable", err.Error()), true
		c.Warnings = append(c.Warnings, "left out the engrams: "+err.Error())
		return []agent.Block{b}
	}
	c.Warnings = append(c.Warnings, chosen.Warnings...)

	lines, refused := guardEngrams(chosen.Engrams, b.Source)
	text := func() string { return engramsHeading + "\n\n" + strings.Join(lines, "\n") }
	for len(lines) > 0 && store.Tokens(text()) > chosen.Budget { // the heading counts too
		lines, chosen.LeftOut = lines[:len(lines)-1], chosen.LeftOut+1
	}
	if b.Reason = engramsReason(len(lines), chosen, c.Query != ""); len(lines) > 0 {
		b = b.Include(text(), b.Reason)
	}
	return append([]agent.Block{b}, refused...)
}

// guardEngrams returns a line for each engram that the guard passes, and a block for each other. Every
// program and teammate that shares the store writes to it, and not through this guard.
func guardEngrams(engrams []plur.Engram, source string) (lines []string, refused []agent.Block) {
	for _, e := range engrams {
		verdict := guard.Scan(e.Statement)
		if err := store.GuardError(verdict); err != nil {
			refused = append(refused, agent.Block{
				Name: agent.Engrams, Title: e.ID, Source: source, EngramID: e.ID, Faulty: true,
				Reason: agent.Because("hidden", store.Explain(err).Message),
			})
			continue
		}
		lines = append(lines, "["+e.ID+"] "+textfmt.OneLine(verdict.Cleaned))
	}
	return lines, refused
}

func engramsReason(taken int, chosen plur.Injection, asked bool) agent.Reason {
	scope := cmp.Or(chosen.Scope, "any project")
	if chosen.Scope == "" && !asked {
		scope = "work outside a project"
	}
	budget := "injection_budget of " + humanize.Comma(int64(chosen.Budget)) + " tokens"
	var reason agent.Reason
	switch n := textfmt.Count(taken, "engram", "engrams"); {
	case taken == 0 && chosen.LeftOut > 0:
		return agent.Because("over budget", "no engram fits in PLUR's "+budget)
	case taken == 0 && asked:
		return agent.Because("no match", "no engram for "+scope+" has the question's words, or those that do have faded")
	case taken == 0:
		return agent.Because(agent.CauseEmpty, "there is no engram to give for "+scope)
	case asked:
		reason = agent.Because(agent.CauseMatch,
			fmt.Sprintf("%s for %s, pinned or with words of the question, within PLUR's %s", n, scope, budget))
	default:
		reason = agent.Because("strongest", fmt.Sprintf("%s for %s, within PLUR's %s", n, scope, budget))
	}
	if chosen.LeftOut > 0 {
		reason.Explanation += "; " + humanize.Comma(int64(chosen.LeftOut)) + " more had no room"
	}
	return reason
}
