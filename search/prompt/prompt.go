// Package prompt shows what an agent's next session gets from its identity, skills, project and memory:
// each block's exact text, its cost, and why it is in or out. It also compares that with the prompt frozen
// in a stored session. It writes nothing.
package prompt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"cairn/search"
	"cairn/skills"
	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/sys/textfmt"
)

// Context is what the next session gets.
type Context struct {
	Text     string        `json:"text"`   // of the included blocks, with a blank line between them
	Tokens   int           `json:"tokens"` // their sum
	Blocks   []agent.Block `json:"blocks"`
	Warnings []string      `json:"warnings,omitempty"`

	Project      string        `json:"project,omitempty"`          // the folder that the session starts in
	Instructions *Instructions `json:"own_instructions,omitempty"` // nil if no prompt is stored
	Unseen       string        `json:"unseen"`                     // a sentence on what else a request holds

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
		b.Reason, b.Faulty = agent.Because("unreadable", err.Error()), true
	case catalog.Index() == "":
		b.Reason = agent.Because(agent.CauseEmpty, "no skill is offered; `cairn skills list --all` shows any that are hidden")
	case catalog.IndexOff() != "":
		b.Extra = true
		return b.Include(catalog.Index(), agent.Because(agent.CauseOff, catalog.IndexOff()))
	default:
		offered := textfmt.Count(catalog.Indexed(), "skill", "skills")
		return b.Include(catalog.Index(), agent.Because("always", offered+" on offer, a line for each"))
	}
	return b
}

// Request narrows a context to a question and a size. The zero Request asks for all that a new session gets.
type Request struct {
	Query  string      // brings in the older passages that bear on it
	Budget int         // the most tokens, or 0 for no limit
	Card   agent.Block // what [Card] gave, if it is to join the others; a selection itself contacts nothing

	Project string // the session's folder, if not the home's project
	Extras  bool   // also include the blocks that the agent does not load, for another program's prompt
}

// Select reads the context of mem's home for a request; db may be nil if there is no query. A block is in whole
// or not at all, and one that does not fit leaves its room to the next. A negative budget is
// BadArguments; a layer that cannot be searched is a warning, and an unreadable source is a block that is left out.
func Select(ctx context.Context, mem *memory.Store, db *sessions.DB, req Request) (Context, error) {
	home := mem.Home()
	home.Project = cmp.Or(req.Project, home.Project)
	if req.Budget < 0 {
		return Context{}, store.Errorf(store.BadArguments, "a budget of %d tokens holds nothing", req.Budget).Hintf("give a positive number")
	}
	c := Context{Query: strings.TrimSpace(req.Query), Budget: req.Budget, Sero: home.Agent.ID() == "sero", agent: home.Agent}
	var found search.Results
	var err error
	searched := false
	in := agent.PromptInput{
		Memory:  mem,
		Query:   c.Query,
		Skills:  func() agent.Block { return skillIndex(ctx, home) },
		Engrams: func() []agent.Block { return c.engrams(home) },
		Search: func(inMemory bool) ([]string, []agent.Block) {
			searched = true
			found, err = retrieve(ctx, mem, db, c.Query, inMemory)
			return matchBlocks(home.Secrets(), home.Dialect().Scanner, found.Results)
		},
	}
	p := agentPrompt(home, in)
	if !searched && home.Layout().Guest { // these are extras, which such an agent need not know of
		_, matches := in.Search(false)
		p.Blocks = slices.Concat(p.Blocks, in.Engrams(), matches)
	}
	if err != nil {
		return Context{}, err
	}
	c.Blocks, c.Warnings = p.Blocks, slices.Concat(p.Warnings, c.Warnings, found.Warnings)
	if req.Card.Name != "" {
		c.Blocks = append(c.Blocks, req.Card)
	}
	c.Project, c.Instructions = home.Project, ownInstructions(ctx, home, db, c.Blocks)
	c.Unseen = "cairn cannot see " + cmp.Or(p.Unseen, "tool definitions, or the rest of "+home.Agent.Name()+"'s prompt") + "."
	for i := range c.Blocks {
		b := &c.Blocks[i]
		if files.IsRegular(b.Source) {
			b.Path = b.Source
		}
		if b.Extra && b.Included && !req.Extras {
			if b.Included, b.Tokens = false, 0; b.Name != agent.Skills { // whose reason already says why
				b.Reason = agent.Because("not loaded",
					home.Agent.Name()+" does not read this; `cairn mcp` and `cairn context --extras` give it to other programs")
			}
		}
	}
	c.assemble(p)
	return c, ctx.Err()
}

// agentPrompt asks the agent for its prompt. One that is not a Prompter gets a block for each memory file.
func agentPrompt(home store.Home, in agent.PromptInput) (p agent.Prompt) {
	if prompter, ok := home.Agent.(agent.Prompter); ok {
		return prompter.Prompt(home, in)
	}
	files := in.Memory
	for _, target := range files.Targets() {
		b := agent.Block{Name: agent.BlockName(target), Title: files.Name(target), Source: files.Path(target)}
		switch file, err := files.Read(target); {
		case err != nil:
			b.Reason, b.Faulty = agent.Because("unreadable", err.Error()), true
		case !file.Enabled:
			b.Reason = agent.Because(agent.CauseOff, "the agent's settings leave it out")
		case len(file.Entries) == 0:
			b.Reason = agent.Because(agent.CauseEmpty, b.Title+" has no entries")
		default:
			b = b.Include(strings.Join(file.Texts(), "\n\n"),
				agent.Because("always", "the file's entries, without the agent's own wording around them"))
		}
		p.Blocks = append(p.Blocks, b)
	}
	_, matches := in.Search(false)
	p.Blocks = slices.Concat(p.Blocks, in.Engrams(), matches)
	return p
}

// assemble fits the blocks into the budget in order of priority, and joins those that fit.
func (c *Context) assemble(p agent.Prompt) {
	p.Blocks = c.Blocks
	var wanted []*agent.Block
	for i := range c.Blocks {
		if b := &c.Blocks[i]; b.Included {
			wanted, b.Included = append(wanted, b), false
		}
	}
	slices.SortStableFunc(wanted, func(a, b *agent.Block) int {
		return slices.Index(p.Priority, a.Name) - slices.Index(p.Priority, b.Name)
	})
	for _, b := range wanted {
		b.Included = true
		text := p.Text()
		if c.Budget > 0 && max(c.Tokens+b.Tokens, store.Tokens(text)) > c.Budget {
			b.Included, b.Reason = false, agent.Because("over budget", fmt.Sprintf("it does not fit in the %s tokens that are left of %s",
				humanize.Comma(int64(c.Budget-max(c.Tokens, store.Tokens(c.Text)))), humanize.Comma(int64(c.Budget))))
			continue
		}
		c.Text, c.Tokens = text, c.Tokens+b.Tokens
	}
}
