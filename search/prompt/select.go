package prompt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"cairn/search"
	"cairn/store"
	"cairn/store/memory"
	"cairn/store/seroprompt"
	"cairn/store/sessions"
)

// Request narrows a context to a question and a size. The zero Request is what [Build] gives.
type Request struct {
	Query  string // brings in the older passages that bear on it
	Budget int    // the most tokens, or 0 for no limit
	Card   Block  // what [Card] gave, if it is to join the others; a selection itself contacts nothing
}

// priority is the order in which the blocks of a Hermes home are given room.
var priority = []Name{Memory, User, Identity, Scratchpad, Engrams, Honcho, Skills, Match}

// Select reads the context of a home for a request; db is used only for a query. A block is in whole
// or not at all, and one that does not fit leaves its room to the next. A negative budget is
// BadArguments; a layer that cannot be searched is a warning.
func Select(ctx context.Context, home store.Home, db *sessions.DB, req Request) (Context, error) {
	if req.Budget < 0 {
		return Context{}, store.Errorf(store.BadArguments, "a budget of %d tokens holds nothing", req.Budget).Hintf("give a positive number")
	}
	c := Context{Query: strings.TrimSpace(req.Query), Budget: req.Budget, Sero: home.Sero()}
	found, err := retrieve(ctx, home, db, c.Query)
	if err != nil {
		return Context{}, err
	}
	var last []Block
	if req.Card.Name != "" {
		last = append(last, req.Card)
	}
	if c.Sero {
		c.readSero(home, found.Results, last...)
	} else {
		c.readHermes(ctx, home, found.Results, last...)
	}
	c.Warnings = append(c.Warnings, found.Warnings...)
	return c, ctx.Err()
}

func (c *Context) readHermes(ctx context.Context, home store.Home, found []search.Result, last ...Block) {
	config := home.Config()
	c.Blocks = slices.Concat([]Block{identity(home, config), skillIndex(ctx, home)}, memoryBlocks(home), scratchpad(home), c.engrams(home),
		matches(home.Secrets(), found))
	if c.Query != "" && len(found) == 0 {
		c.Blocks = append(
			c.Blocks,
			Block{Name: Match, Title: "Older passages", Reason: "no match: no daily log or conversation has the question's words"},
		)
	}
	c.Blocks = append(c.Blocks, last...)
	c.Warnings = slices.Concat(config.Warnings(), c.Warnings)
	c.assemble(func(b Block) int { return slices.Index(priority, b.Name) }, func(texts []string) string { return strings.Join(texts, "\n\n") })
}

func (c *Context) readSero(home store.Home, found []search.Result, last ...Block) {
	var hits []string
	secrets := home.Secrets()
	for _, r := range found {
		if r.Layer == search.Memory {
			hits = append(hits, r.Text)
		} else if b := match(secrets, r); b.Included {
			hits = append(hits, b.Text)
		}
	}
	p := seroprompt.Build(home, c.Query, hits)
	for _, s := range p.Sections {
		c.Blocks = append(c.Blocks, Block{
			Name: cmp.Or(Name(s.Target), Match), Title: s.Title, Text: s.Text, Tokens: store.Tokens(s.Text),
			Included: s.Included, Reason: s.Reason, Faulty: s.Faulty, Source: s.Source,
		})
	}
	c.Blocks = append(c.Blocks, c.engrams(home)...)
	if !p.Classic {
		c.Blocks = append(c.Blocks, matches(secrets, found)...)
	}
	c.Blocks = append(c.Blocks, last...)
	c.assemble(func(Block) int { return 0 }, p.Join)
}

// assemble gives the blocks room, lowest rank first, and joins those that are left in.
func (c *Context) assemble(rank func(Block) int, join func([]string) string) {
	var wanted []*Block
	for i := range c.Blocks {
		if b := &c.Blocks[i]; b.Included {
			wanted, b.Included = append(wanted, b), false
		}
	}
	slices.SortStableFunc(wanted, func(a, b *Block) int { return cmp.Compare(rank(*a), rank(*b)) })
	for _, b := range wanted {
		b.Included = true
		text := join(c.texts())
		if c.Budget > 0 && max(c.Tokens+b.Tokens, store.Tokens(text)) > c.Budget {
			b.Included, b.Reason = false, fmt.Sprintf("over budget: it does not fit in the %s tokens that are left of %s",
				humanize.Comma(int64(c.Budget-max(c.Tokens, store.Tokens(c.Text)))), humanize.Comma(int64(c.Budget)))
			continue
		}
		c.Text, c.Tokens = text, c.Tokens+b.Tokens
	}
}

func (c *Context) texts() (texts []string) {
	for _, b := range c.Blocks {
		if b.Included && b.Text != "" {
			texts = append(texts, b.Text)
		}
	}
	return texts
}

// scratchpad returns the open items of a Hermes home as a block, or no block if it has no items.
func scratchpad(home store.Home) []Block {
	list, err := memory.New(home).Scratchpad()
	b := Block{Name: Scratchpad, Title: "Scratchpad", Source: list.Path}
	switch open := list.Open(); {
	case err != nil:
		b.Reason, b.Faulty = "unreadable: "+err.Error(), true
	case len(list.Items) == 0:
		return nil
	case len(open) == 0:
		b.Reason = "empty: every item is ticked"
	default:
		b = b.include(fmt.Sprintf("## Scratchpad (%d open)\n\n- [ ] %s", len(open), strings.Join(open, "\n- [ ] ")),
			"open: "+count(len(open), "item", "items")+" to do, which cairn adds and Hermes does not load by itself")
	}
	return []Block{b}
}
