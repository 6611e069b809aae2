package mcp

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cairn/search/prompt"
	"cairn/store/agent"
)

const (
	// The preface, the advice and a full user profile fit in 2,048 characters, which is all that Claude Code keeps.
	preface = "cairn is your memory between conversations, here as it was when you connected. " +
		"Unless you can see its last line, which marks the end, call memory_context for the whole before your first task."
	readingAdvice = "Look up earlier work with session_search before asking the user. Load any skill that fits a task with skill_view."
	writingAdvice = "Save lasting facts with memory as soon as you learn them, and hard-won procedures with skill_manage."
	endMark       = "End of cairn's memory."

	cutAdvice    = "This was too long to send whole; memory_context has the rest."
	engramAdvice = "The engrams above are lessons shared with other agents; engram_recall finds more, and the latest."
)

// withSnapshot puts the instructions in the answer to the client's initialize request. They are read then, and once.
func (s *server) withSnapshot(next mcp.MethodHandler) mcp.MethodHandler {
	var (
		once   sync.Once
		cached string
	)
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if err != nil {
			return result, err
		}
		snapshot := func() string {
			once.Do(func() { cached = s.instructions(context.WithoutCancel(ctx)) })
			return cached
		}
		switch greeting := result.(type) {
		case *mcp.InitializeResult:
			greeting.Instructions = snapshot()
		case *mcp.DiscoverResult:
			greeting.Instructions = snapshot()
		}
		return result, nil
	}
}

// instructions returns the snapshot in at most maxReply bytes. The longest blocks are cut first, so
// that one oversized file pushes out no other.
func (s *server) instructions(ctx context.Context) string {
	card, _ := prompt.Card(ctx, s.home)
	blocks, _ := s.contextBlocks(ctx, card) // fails only if ctx ends
	text := s.joinBlocks(blocks, maxReply)
	for limit := maxPage; len(text) > maxReply && limit > 0; limit = limit * 2 / 3 {
		text = s.joinBlocks(blocks, limit)
	}
	return text
}

// contextBlocks returns the blocks that a client gets, masked. Those that matter most come first, since some clients
// keep only the start.
func (s *server) contextBlocks(ctx context.Context, card agent.Block) ([]agent.Block, error) {
	selected, err := prompt.Select(ctx, s.mem, nil, prompt.Request{Card: card, Extras: true})
	blocks := slices.DeleteFunc(selected.Blocks, func(b agent.Block) bool {
		// A client has its own personality and reads a project's files itself, unless those are the served agent's memory.
		own := b.Name == agent.Personality || b.Name == agent.Project && s.mem.TargetAt(b.Source) == ""
		return !b.Included || b.Text == "" || own
	})
	m := s.masker()
	for i, block := range blocks {
		blocks[i].Text = m.Mask(block.Text)
		if block.Name == agent.Skills { // the index cuts descriptions
			blocks[i].Text = m.MaskExcerpt(block.Text)
		}
	}
	rank := map[agent.BlockName]int{agent.User: -1, agent.Identity: 1, agent.Skills: 2}
	slices.SortStableFunc(blocks, func(a, b agent.Block) int { return rank[a.Name] - rank[b.Name] })
	return blocks, err
}

// joinBlocks returns the instructions, with each block cut to limit characters.
func (s *server) joinBlocks(blocks []agent.Block, limit int) string {
	parts := []string{preface, readingAdvice}
	if err := s.checkProfile(); err != nil {
		parts = append(parts, err.Error())
	} else if !s.home.ReadOnly {
		parts[1] += " " + writingAdvice
	}
	for _, block := range blocks {
		text := truncate(block.Text, limit)
		if text != block.Text {
			text += " " + cutAdvice
		}
		switch {
		case block.Name == agent.Skills && len(block.Text) > min(limit, maxPage):
			parts = append(parts, "There are too many skills to name here: skills_list has them, by category.")
		case block.Name == agent.Engrams:
			parts = append(parts, text, engramAdvice)
		default:
			parts = append(parts, text)
		}
	}
	return strings.Join(append(parts, endMark), "\n\n")
}

func (s *server) memoryContextTool() tool {
	return tool{
		name: "memory_context",
		description: "Read all that you remember, as it is now: the memory files, any notes and engrams, and the list of skills. " +
			"Call it before your first task if cairn's instructions did not reach you whole, and later to see what others have changed.",
		arguments: object{"offset": argument("integer", "The next_offset of the last reply.")},
		run: withArgs(func(ctx context.Context, call struct{ Offset flexInt }) (object, error) {
			card, _ := prompt.Card(ctx, s.home) // the rest is still of use without it
			blocks, err := s.contextBlocks(ctx, card)
			if err != nil {
				return nil, err
			}
			texts := make([]string, len(blocks))
			for i, block := range blocks {
				texts[i] = block.Text
			}
			reply := object{}
			putPage(reply, strings.Join(texts, "\n\n"), call.Offset)
			return reply, nil
		}),
	}
}
