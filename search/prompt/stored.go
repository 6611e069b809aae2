package prompt

import (
	"cmp"
	"context"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// Stored is the system prompt that the agent stored with a conversation.
type Stored struct {
	SessionID string        `json:"session_id"`
	Name      string        `json:"name"` // what to call the conversation
	StartedAt sessions.Time `json:"started_at"`
	Text      string        `json:"text"` // empty if none was stored
	Tokens    int           `json:"tokens"`

	folder string // where the conversation was held, if that is known
}

// Read returns the prompt stored with a conversation. Ref is as for [sessions.DB.Resolve], whose
// errors it has, except that the full id of an earlier segment means that very segment.
func Read(ctx context.Context, db *sessions.DB, ref string) (Stored, error) {
	session, err := db.Resolve(ctx, ref)
	if err != nil {
		return Stored{}, err
	}
	frozen, err := db.Prompt(ctx, strings.TrimSpace(ref))
	if store.Is(err, store.NotFound) {
		frozen, err = db.Prompt(ctx, session.ID)
	}
	return Stored{frozen.SessionID, session.Name(), frozen.Time, frozen.Text, store.Tokens(frozen.Text), session.Cwd}, err
}

// Compare is [Select] followed by [Context.Since]. Unless req names a project it takes the conversation's own,
// since another folder's files are no change. If only the comparison fails, the context is still returned.
func Compare(ctx context.Context, mem *memory.Store, db *sessions.DB, req Request, ref string) (Context, Diff, error) {
	stored, _ := Read(ctx, db, ref) // Since reports the error
	req.Project = cmp.Or(req.Project, stored.folder)
	c, err := Select(ctx, mem, db, req)
	if err != nil {
		return c, Diff{}, err
	}
	diff, err := c.Since(ctx, db, ref)
	return c, diff, err
}

// Instructions measures the part of a stored prompt that the agent wrote itself, and that is in no block.
type Instructions struct {
	SessionID string `json:"session_id"` // the conversation that was measured
	Tokens    int    `json:"tokens"`

	Prompt Stored `json:"-"`
}

// measured is how many of the latest conversations are tried for a stored prompt.
const measured = 20

// ownInstructions measures the latest stored prompt, or returns nil if there is none or it cannot be split.
func ownInstructions(ctx context.Context, home store.Home, db *sessions.DB, blocks []agent.Block) *Instructions {
	splitter, ok := home.Agent.(agent.PromptSplitter)
	if !ok || db == nil || db.Indexed() { // an index does not hold them
		return nil
	}
	latest, _ := db.List(ctx, sessions.Filter{Limit: measured}) // the blocks are right without a store
	for _, session := range latest.Sessions {
		frozen, err := db.Prompt(ctx, session.ID)
		if err != nil || frozen.Text == "" {
			continue
		}
		identity, project := splitter.SplitPrompt(frozen.Text)
		own := strings.Replace(strings.TrimPrefix(frozen.Text, identity), project, "", 1)
		own = strings.Replace(own, indexBlock().FindString(own), "", 1)
		for _, block := range history.Blocks(own) {
			own = strings.Replace(own, block.Text, "", 1)
		}
		if identity == "" && len(blocks) > 0 { // its end is not marked, but it may not have changed
			own = strings.TrimPrefix(own, blocks[0].Text)
		}
		if own = strings.TrimSpace(own); own == "" {
			continue // another program recorded it
		}
		return &Instructions{session.ID, store.Tokens(own), Stored{
			SessionID: session.ID, Name: session.Name(), StartedAt: frozen.Time, Text: frozen.Text, Tokens: store.Tokens(frozen.Text),
		}}
	}
	return nil
}
