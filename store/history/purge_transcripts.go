package history

import (
	"context"
	"errors"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/sessions/index"
	"cairn/store/transcript"
)

// searchTranscripts adds to p the conversations that hold its text, and what must go from the index. It parses the transcripts
// themselves, since the index has no secrets.
func (p *Purge) searchTranscripts(ctx context.Context, home store.Home, parser transcript.Agent) error {
	sources, err := parser.Transcripts(ctx, home)
	slices.SortStableFunc(sources, func(a, b transcript.Source) int { return b.Modified.Compare(a.Modified) })
	needle, secrets, spellings := p.Needle(), home.Secrets(), []string{}
	count := func(texts ...string) (n int) {
		for _, text := range texts {
			if needle.In(text) {
				spellings, n = memory.Distinct(append(spellings, needle.FindAllString(text, -1)...)), 1
			}
		}
		return n
	}
	for _, source := range sources {
		found, other := sessions.Occurrence{SessionID: source.ID, Files: source.Paths}, 0
		c, failure := parser.Parse(ctx, home, source, nil, func(m transcript.Message) error {
			found.Messages += count(m.Text, m.Reasoning)
			for _, call := range m.Calls {
				found.ToolCalls += count(call.Arguments)
				for _, edit := range call.Edits {
					other += count(edit.Old, edit.New)
				}
			}
			for _, text := range m.Before {
				other += count(text)
			}
			return ctx.Err()
		})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err, found.Prompt = errors.Join(err, failure), count(c.Prompt) > 0; found.ToolCalls == 0 {
			found.ToolCalls = other
		}
		if count(c.Title)+found.Messages+found.ToolCalls == 0 && !found.Prompt {
			continue
		}
		found.Title = needle.ReplaceAllLiteralString(secrets.Mask(strings.TrimSpace(c.Title)), store.Purged)
		if deleter, ok := parser.(agent.Deleter); ok {
			found.Delete = deleter.DeleteCommand(home, source.ID, source.Paths)
		}
		p.Conversations, p.Kept = append(p.Conversations, found), difference(p.Kept, source.Paths)
	}
	p.index = index.New(home, parser)
	unpurged, failure := p.index.Unpurged(spellings)
	p.indexed, p.Index = unpurged, len(unpurged) > 0
	return errors.Join(err, failure)
}
