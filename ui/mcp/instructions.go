package mcp

import (
	"context"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cairn/search/prompt"
	"cairn/store/agent"
)

const (
	preface = "cairn is your memory between conversations. What follows was read when you connected, and stays as it is until you next connect."

	readingAdvice = "When the user mentions earlier work, look for it with session_search before asking them to repeat it. " +
		"Before a task, load any skill that fits it with skill_view."
	writingAdvice = "Save lasting facts with memory as soon as you learn them, and procedures that took effort with skill_manage. " +
		"A write is on disk at once."
	cutAdvice    = "This was too long to send whole; memory_search finds the rest."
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
	snapshot, _ := prompt.Select(ctx, s.mem, nil, prompt.Request{Card: card}) // fails only if ctx ends
	m := s.masker()
	for i, block := range snapshot.Blocks {
		snapshot.Blocks[i].Text = m.Mask(block.Text)
		if block.Name == agent.Skills { // the index cuts descriptions
			snapshot.Blocks[i].Text = m.MaskExcerpt(block.Text)
		}
	}
	text := s.joinBlocks(snapshot.Blocks, maxReply)
	for limit := maxPage; len(text) > maxReply && limit > 0; limit = limit * 2 / 3 {
		text = s.joinBlocks(snapshot.Blocks, limit)
	}
	return text
}

// joinBlocks joins the blocks, each cut to limit characters. Memory comes first, since some clients keep only the start.
func (s *server) joinBlocks(blocks []agent.Block, limit int) string {
	first, last := []string{preface}, []string{readingAdvice}
	if err := s.checkProfile(); err != nil {
		first = append(first, err.Error())
	} else if !s.home.ReadOnly {
		last[0] += " " + writingAdvice
	}
	for _, block := range blocks {
		text := truncate(block.Text, limit)
		if text != block.Text {
			text += " " + cutAdvice
		}
		switch {
		case !block.Included || text == "":
		case block.Name == agent.Skills && len(block.Text) > min(limit, maxPage):
			last = append(last, "There are too many skills to name here: skills_list has them, by category.")
		case block.Name == agent.Skills, block.Name == agent.Identity:
			last = append(last, text)
		case block.Name == agent.Engrams:
			first = append(first, text, engramAdvice)
		default:
			first = append(first, text)
		}
	}
	return strings.Join(append(first, last...), "\n\n")
}
