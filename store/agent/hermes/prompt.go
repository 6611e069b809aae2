package hermes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/memory"
)

// Prompt returns SOUL.md, the skill index and the memory blocks as Hermes loads them, then what cairn adds.
func (Agent) Prompt(home store.Home, in agent.PromptInput) agent.Prompt {
	config := home.Config()
	_, matches := in.Search(false)
	if in.Query != "" && len(matches) == 0 {
		matches = []agent.Block{
			{Name: agent.Match, Title: "Older passages", Reason: "no match: no daily log or conversation has the question's words"},
		}
	}
	return agent.Prompt{
		Blocks: slices.Concat(
			[]agent.Block{identity(home, config), in.Skills()},
			memoryBlocks(in.Memory),
			scratchpad(in.Memory),
			in.Engrams(),
			matches,
		),
		Warnings: config.Warnings(),
		Priority: []agent.BlockName{
			agent.Memory, agent.User, agent.Identity, agent.Scratchpad, agent.Engrams, agent.Honcho, agent.Skills, agent.Match,
		},
	}
}

func memoryBlocks(files *memory.Store) []agent.Block {
	var blocks []agent.Block
	for _, s := range Snapshots(files.Home()) {
		b := agent.Block{Name: agent.BlockName(s.Target), Title: s.Target.Name(), Source: files.Path(s.Target), Reason: s.Absent}
		switch {
		case s.Absent != "":
			b.Faulty = b.Cause() != "empty" && b.Cause() != "switched off"
		case s.Hidden > 0:
			b = b.Include(s.Text, fmt.Sprintf("%d hidden: Hermes's scan puts a placeholder in the place of %s; `cairn memory check` says why",
				s.Hidden, english.Plural(s.Hidden, "entry", "entries")))
			b.Faulty = true
		default:
			b = b.Include(s.Text, "always: "+english.Plural(len(s.Entries), "entry", "entries")+", frozen when a session starts")
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// scratchpad returns the open items of a Hermes home as a block, or no block if it has no items.
func scratchpad(mem *memory.Store) []agent.Block {
	list, err := mem.Scratchpad()
	b := agent.Block{Name: agent.Scratchpad, Title: "Scratchpad", Source: list.Path}
	switch open := list.Open(); {
	case err != nil:
		b.Reason, b.Faulty = "unreadable: "+err.Error(), true
	case len(list.Items) == 0:
		return nil
	case len(open) == 0:
		b.Reason = "empty: every item is ticked"
	default:
		b = b.Include(fmt.Sprintf("## Scratchpad (%d open)\n\n- [ ] %s", len(open), strings.Join(open, "\n- [ ] ")),
			"open: "+english.Plural(len(open), "item", "items")+" to do, which cairn adds and Hermes does not load by itself")
	}
	return []agent.Block{b}
}
