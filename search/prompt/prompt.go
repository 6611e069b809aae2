// Package prompt shows what an agent's next session gets from its identity, skills and memory: each
// block's exact text, its cost, and why it is in or out. It also compares that with the prompt frozen
// in a stored session. It writes nothing.
package prompt

import (
	"context"
	"fmt"
	"strings"

	"cairn/skills"
	"cairn/store"
	"cairn/store/memory"
)

// Name identifies a block.
type Name string

// The blocks, in the order of the agent's prompt.
const (
	Identity Name = "identity"
	Skills   Name = "skills"
	Memory   Name = Name(memory.Notes)
	User     Name = Name(memory.Profile)

	Scratchpad Name = Name(memory.Scratchpad)
	Engrams    Name = "engrams" // from the PLUR store; also each that the guard keeps out
	Match      Name = "match"   // what a question brings; there may be several
)

// Block is one part of the prompt, or the place of one that is left out.
type Block struct {
	Name     Name   `json:"name"`
	Title    string `json:"title"`
	Text     string `json:"text"`
	Tokens   int    `json:"tokens"`
	Included bool   `json:"included"`
	Reason   string `json:"reason"` // why it is in or out; a short cause comes before any ": "
	Faulty   bool   `json:"faulty"` // the agent gets less than its owner wrote, and not by their choice
	Source   string `json:"source"` // the file or folder that it comes from

	SessionID string `json:"session_id,omitempty"` // or else the conversation
	MessageID int64  `json:"message_id,omitempty"`
	EngramID  string `json:"engram_id,omitempty"` // of a block that is one engram
}

// Cause returns the word or two with which Reason begins.
func (b Block) Cause() string {
	cause, _, _ := strings.Cut(b.Reason, ": ")
	return cause
}

// Dropped reports whether b has something to give, and is left out for lack of room.
func (b Block) Dropped() bool { return !b.Included && b.Tokens > 0 }

// include returns b as part of the prompt.
func (b Block) include(text, reason string) Block {
	b.Text, b.Tokens, b.Included, b.Reason = text, store.Tokens(text), true, reason
	return b
}

// Context is what the next session gets.
type Context struct {
	Text     string   `json:"text"`   // of the included blocks, with a blank line between them
	Tokens   int      `json:"tokens"` // their sum
	Blocks   []Block  `json:"blocks"`
	Warnings []string `json:"warnings,omitempty"`

	Query  string `json:"query,omitempty"`
	Budget int    `json:"budget,omitempty"`
	Sero   bool   `json:"sero,omitempty"` // the blocks are Sero's sections, and are joined as Sero joins them
}

// Build reads the context of a home. A source that cannot be read is a block that is left out, with
// the reason, so Build fails only if ctx ends.
func Build(ctx context.Context, home store.Home) (Context, error) {
	return Select(ctx, home, nil, Request{})
}

func skillIndex(ctx context.Context, home store.Home) Block {
	b := Block{Name: Skills, Title: "Skill index", Source: home.Path("skills")}
	catalog, err := skills.Load(ctx, home, skills.Options{})
	switch {
	case err != nil:
		b.Reason, b.Faulty = "unreadable: "+err.Error(), true
	case catalog.Index() == "":
		b.Reason = "empty: no skill is offered; `cairn skills list --all` shows any that are hidden"
	default:
		offered := count(len(indexedSkills(catalog.Index())), "skill", "skills")
		return b.include(catalog.Index(), "always: "+offered+" on offer, a line for each")
	}
	return b
}

func memoryBlocks(home store.Home) []Block {
	var blocks []Block
	files := memory.New(home)
	for _, s := range files.Snapshots() {
		b := Block{Name: Name(s.Target), Title: s.Target.Name(), Source: files.Path(s.Target), Reason: s.Absent}
		switch {
		case s.Absent != "":
			b.Faulty = b.Cause() != "empty" && b.Cause() != "switched off"
		case s.Hidden > 0:
			b = b.include(s.Text, fmt.Sprintf("%d hidden: Hermes's scan puts a placeholder in the place of %s; `cairn memory check` says why",
				s.Hidden, count(s.Hidden, "entry", "entries")))
			b.Faulty = true
		default:
			b = b.include(s.Text, "always: "+count(len(s.Entries), "entry", "entries")+", frozen when a session starts")
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
