package sessions

import (
	"context"
	"slices"
	"strings"

	"cairn/store/sessions"
)

// maxResults bounds the search for the call that a tool's result answers. Results beyond it are shown by themselves.
const maxResults = 64

// step is a message, with the results of the tools that it calls. The reader shows it as one block.
type step struct {
	message sessions.Message
	results []sessions.Message
	index   int    // of the message in the outline; the results follow it
	project string // the folder of the conversation
}

func (s step) messages() []sessions.Message {
	return append([]sessions.Message{s.message}, s.results...)
}

func (s step) last() sessions.Message { return s.messages()[len(s.results)] }

// offset returns how far after the step's first message the given one is, or -1 if it is not in the step.
func (s step) offset(message int64) int {
	return slices.IndexFunc(s.messages(), func(m sessions.Message) bool { return m.ID == message })
}

// rawText returns the step as it is in the store, for the raw view and the clipboard.
func (s step) rawText() string {
	var texts []string
	for _, m := range s.messages() {
		texts = append(texts, m.Text)
		for _, call := range m.ToolCalls {
			texts = append(texts, call.Name+" "+call.Arguments)
		}
	}
	return strings.Trim(strings.Join(texts, "\n"), "\n")
}

// stepLoader reads the messages of an outline as they are needed, a batch at a time.
type stepLoader struct {
	db     *sessions.DB
	ids    []int64
	loaded map[int64]sessions.Message // with the zero message for one that has been deleted
	err    error
}

// message returns the message at a position, or the zero message if there is none.
func (l *stepLoader) message(ctx context.Context, at int) sessions.Message {
	if at < 0 || at >= len(l.ids) || l.err != nil {
		return sessions.Message{}
	}
	if _, ok := l.loaded[l.ids[at]]; !ok {
		first := at - at%batchSize
		ids := l.ids[first:min(first+batchSize, len(l.ids))]
		l.loaded[l.ids[at]] = sessions.Message{}
		var batch []sessions.Message
		batch, l.err = l.db.Messages(ctx, ids)
		for _, m := range batch {
			l.loaded[m.ID] = m
		}
	}
	return l.loaded[l.ids[at]]
}

// step returns the step that holds the message at a position.
func (l *stepLoader) step(ctx context.Context, at int) step {
	first := at
	for at-first < maxResults && l.message(ctx, first).Role == sessions.Tool {
		first--
	}
	s := step{message: l.message(ctx, first), index: first}
	for len(s.results) < min(len(s.message.ToolCalls), maxResults) {
		result := l.message(ctx, first+1+len(s.results))
		if result.Role != sessions.Tool {
			break
		}
		s.results = append(s.results, result)
	}
	if at > first+len(s.results) { // no call asked for this result
		return step{message: l.message(ctx, at), index: at}
	}
	return s
}
