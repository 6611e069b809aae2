// Package prompt shows what an agent's next session gets from its identity, skills and memory: each
// block's exact text, its cost, and why it is in or out. It also compares that with the prompt frozen
// in a stored session. It writes nothing.
package prompt

import (
	"context"

	"cairn/skills"
	"cairn/store"
	"cairn/store/agent"
	"cairn/store/sys/textfmt"
)

// Context is what the next session gets.
type Context struct {
	Text     string        `json:"text"`   // of the included blocks, with a blank line between them
	Tokens   int           `json:"tokens"` // their sum
	Blocks   []agent.Block `json:"blocks"`
	Warnings []string      `json:"warnings,omitempty"`

	Query  string `json:"query,omitempty"`
	Budget int    `json:"budget,omitempty"`
	Sero   bool   `json:"sero,omitempty"` // the blocks are Sero's sections, and are joined as Sero joins them

	agent store.Agent
}

func skillIndex(ctx context.Context, home store.Home) agent.Block {
	b := agent.Block{Name: agent.Skills, Title: "Skill index", Source: home.SkillPath()}
	catalog, err := skills.Load(ctx, home, skills.Options{})
	switch {
	case err != nil:
		b.Reason, b.Faulty = "unreadable: "+err.Error(), true
	case catalog.Index() == "":
		b.Reason = "empty: no skill is offered; `cairn skills list --all` shows any that are hidden"
	default:
		offered := textfmt.Count(len(indexedSkills(catalog.Index())), "skill", "skills")
		return b.Include(catalog.Index(), "always: "+offered+" on offer, a line for each")
	}
	return b
}
