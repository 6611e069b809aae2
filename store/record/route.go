package record

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/sessions"
)

// Chat is where a message came from, in the ids of its platform.
type Chat struct {
	Platform string // such as telegram; it becomes the session's source
	Type     string // dm, group, channel or the like
	ID       string // a direct chat that has none goes by User
	Thread   string // optional
	User     string // optional
}

// direct is the type of a chat with one person.
const direct = "dm"

// Routed is the result of [Recorder.Route].
type Routed struct {
	sessions.RouteResult
	Prompt   string   `json:"prompt,omitempty"` // for the agent's last turn, when a reset is due
	Pruned   int      `json:"pruned,omitempty"` // sessions that auto-prune deleted
	Warnings []string `json:"warnings,omitempty"`
}

const lastTurnPrompt = "This conversation is about to be reset, and you will no longer see it. " +
	"If it holds facts, preferences or procedures that will matter later, save them to memory or as a skill now."

// Route returns the session of a chat, starting one if need be, under the agent's settings for keys and
// resets. When Reset is set the session is still the old one: give the agent a turn with Prompt, then
// route again for the new one. A chat that lacks a platform, a type or an id is BadArguments.
func (r *Recorder) Route(ctx context.Context, chat Chat) (Routed, error) {
	chat = chat.canonical()
	if err := chat.check(); err != nil {
		return Routed{}, err
	}
	config, now := r.home.Config(), r.now()
	policy, warnings := readResetPolicy(config, now)
	opts := sessions.StartOptions{Source: chat.Platform, UserID: chat.User, Time: now}
	routing, err := r.db.Route(ctx, chat.key(config), opts, policy.due)
	if err != nil {
		return Routed{}, err
	}
	routed := Routed{RouteResult: routing}
	if routed.Reset {
		routed.Prompt = lastTurnPrompt
	}
	if routed.Previous != "" {
		warnings = append(warnings, r.handOff(ctx, routed.Previous)...)
	}
	if routed.Created {
		routed.Pruned, routed.Warnings = r.prune(ctx)
	}
	routed.Warnings = slices.Concat(config.Warnings(), warnings, routed.Warnings)
	return routed, nil
}

// canonical normalises the fields, so that each chat has one key.
func (c Chat) canonical() Chat {
	for _, field := range []*string{&c.Platform, &c.Type, &c.ID, &c.Thread, &c.User} {
		*field = strings.TrimSpace(*field)
	}
	c.Platform, c.Type = strings.ToLower(c.Platform), strings.ToLower(c.Type)
	if c.Platform == "whatsapp" {
		c.User = phoneNumber(c.User)
		if c.Type == direct {
			c.ID = phoneNumber(c.ID)
		}
	}
	return c
}

// phoneNumber strips the plus sign, device and server that WhatsApp puts around a person's number.
func phoneNumber(id string) string {
	if end := strings.IndexAny(id, ":@"); end > 0 {
		id = id[:end]
	}
	return strings.TrimPrefix(id, "+")
}

func (c Chat) check() error {
	switch {
	case c.Platform == "" || c.Type == "":
		return store.Errorf(store.BadArguments, "a chat needs a platform and a type").
			Hintf("give both, such as --platform telegram --chat-type dm")
	case strings.Contains(c.Platform+c.Type, ":"):
		return store.Errorf(store.BadArguments, "a platform or a chat type cannot hold a colon, which separates the parts of a key").
			Hintf("use plain names, such as telegram and group")
	case c.ID == "" && (c.Type != direct || c.User == ""):
		return store.Errorf(store.BadArguments, "the chat has no id, so it cannot be told from others").Hintf("give it with --chat")
	default:
		return nil
	}
}

// key returns the key that Hermes's gateway gives the chat.
func (c Chat) key(config *store.Config) string {
	parts := []string{"agent", "main", c.Platform, c.Type, cmp.Or(c.ID, c.User)}
	if c.Thread != "" {
		parts = append(parts, c.Thread)
	}
	perUser := config.Bool("group_sessions_per_user", true) && (c.Thread == "" || config.Bool("thread_sessions_per_user", false))
	if perUser && c.Type != direct && c.User != "" {
		parts = append(parts, c.User)
	}
	return strings.Join(parts, ":")
}
