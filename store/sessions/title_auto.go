package sessions

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"cairn/store/guard"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sys/textfmt"
)

const (
	openingMessages = 12   // how far into a conversation its subject is looked for
	openingChars    = 2000 // and how far into each message
	titlesPerWrite  = 200  // keeps the agent's wait for the lock short
)

// Suggestion is a title for a session, with the first exchange that it was drawn from. All its text
// has had secrets removed.
type Suggestion struct {
	ID             string
	Title          string // empty if nothing has been said that could be one
	Asked, Replied string
	Continues      bool // Title is the next numbered title after an earlier segment's
	ByModel        bool
}

// Titled is the result of giving titles.
type Titled struct {
	Sessions []Session `json:"sessions"` // those that got one
	Skipped  int       `json:"skipped"`  // those with nothing to go by, or that were named or deleted meanwhile
}

// AutoTitle gives a session a title from its first exchange, without a model, and returns the session.
// One that has a title, or in which nothing has been said, stays as it is.
func (sdb *DB) AutoTitle(ctx context.Context, id string) (Session, error) {
	suggestions, err := sdb.SuggestTitles(ctx, id)
	if err == nil {
		_, err = sdb.ApplyTitles(ctx, suggestions)
	}
	if err != nil {
		return Session{}, err
	}
	s, err := db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) (Session, error) { return loadSession(ctx, tx, id) })
	sdb.Annotate(ctx, &s)
	return s, err
}

// SuggestTitles suggests a title for the session that ref names, as in [DB.Rename], or for every listed conversation,
// oldest first, if ref is empty. It skips those that have one, and writes nothing.
func (sdb *DB) SuggestTitles(ctx context.Context, ref string) ([]Suggestion, error) {
	candidates, err := sdb.titleCandidates(ctx, ref)
	if err != nil {
		return nil, err
	}
	candidates = slices.DeleteFunc(candidates, func(s Session) bool { return s.Title != "" })
	if len(candidates) == 0 {
		return nil, nil
	}
	secrets := sdb.Home.Secrets()
	return db.Get(ctx, sdb.Read, func(tx *db.Tx) (suggestions []Suggestion, _ error) {
		for _, s := range candidates {
			suggestion, err := suggestTitle(ctx, tx, s.ID, secrets)
			if err != nil {
				return nil, err
			}
			suggestions = append(suggestions, suggestion)
		}
		return suggestions, nil
	})
}

func (sdb *DB) titleCandidates(ctx context.Context, ref string) ([]Session, error) {
	if ref == "" {
		page, err := sdb.List(ctx, Filter{BeforeNew: true})
		slices.Reverse(page.Sessions)
		return page.Sessions, err
	}
	return db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) ([]Session, error) {
		id, err := titleTarget(ctx, tx, ref)
		if err != nil {
			return nil, err
		}
		return Load(ctx, tx, id)
	})
}

func suggestTitle(ctx context.Context, tx *db.Tx, id string, secrets *guard.Secrets) (Suggestion, error) {
	segments, err := chain.UpTo(ctx, tx, id)
	if err != nil {
		return Suggestion{}, err
	}
	for _, earlier := range slices.Backward(segments[:len(segments)-1]) {
		title, err := tx.First(ctx, "SELECT {s.title} FROM sessions s WHERE s.id = ?", earlier)
		if err != nil {
			return Suggestion{}, err
		}
		if title != "" {
			title, err = nextTitle(ctx, tx, title)
			return Suggestion{ID: id, Title: title, Continues: true}, err
		}
	}
	for _, segment := range segments {
		s, err := firstExchange(ctx, tx, segment, secrets)
		if err != nil || s.Title != "" {
			s.ID = id
			return s, err
		}
	}
	return Suggestion{ID: id}, nil
}

// firstExchange finds the first request that has a subject, and its reply. Where there is only
// small talk, that is the title.
func firstExchange(ctx context.Context, tx *db.Tx, id string, secrets *guard.Secrets) (Suggestion, error) {
	var s Suggestion
	var smallTalk string
	messages, err := selectMessages(ctx, tx, `SELECT m.id FROM messages m WHERE m.session_id = ? AND m.content != '' AND `+turnSQL+
		` ORDER BY m.id LIMIT ?`, id, openingMessages)
	for _, m := range messages {
		// Mask before the final cut, which could leave half of a secret unrecognised.
		words := textfmt.Head(m.Words(), 4*openingChars)
		if words == "" || (m.Role == Assistant) != (s.Title != "") {
			continue
		}
		if words = textfmt.Head(secrets.Mask(words), openingChars); m.Role == Assistant {
			s.Replied = words
			break
		}
		s.Asked, s.Title = words, plainTitle(words, m.Kind == Skill && strings.HasPrefix(words, "/"))
		smallTalk = cmp.Or(smallTalk, fitTitle(words, plainTitleWidth))
	}
	s.Title = cmp.Or(s.Title, smallTalk)
	return s, err
}

// ApplyTitles stores suggestions, each only if its session is still untitled as it is written. Titles are untrusted:
// they are cleaned, shortened and made unique. After an error, the result holds those that were stored before it.
func (sdb *DB) ApplyTitles(ctx context.Context, suggestions []Suggestion) (Titled, error) {
	result := Titled{Sessions: []Session{}}
	if err := sdb.Writable(); err != nil {
		return result, err
	}
	usable := slices.DeleteFunc(slices.Clone(suggestions), func(s Suggestion) bool { return s.Title == "" })
	secrets, numbers := sdb.Home.Secrets(), map[string]int{}
	for batch := range slices.Chunk(usable, titlesPerWrite) {
		titled, err := db.Get(ctx, sdb.Write, func(tx *db.Tx) ([]Session, error) { return applyTitles(ctx, tx, batch, secrets, numbers) })
		if err != nil {
			return result, err
		}
		result.Sessions = append(result.Sessions, titled...)
	}
	sdb.Annotate(ctx, pointers(result.Sessions)...)
	result.Skipped = len(suggestions) - len(result.Sessions)
	return result, nil
}

func applyTitles(ctx context.Context, tx *db.Tx, batch []Suggestion, secrets *guard.Secrets, numbers map[string]int) ([]Session, error) {
	titles, err := tx.Strings(ctx, titledSQL(tx, "{s.title}"))
	if err != nil {
		return nil, err
	}
	taken := conv.Set(conv.Map(append(titles, botChat), titleKey))
	var titled []Session
	for _, suggestion := range batch {
		found, err := Load(ctx, tx, suggestion.ID)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 || found[0].Title != "" {
			continue
		}
		s, by := found[0], byRule
		if suggestion.ByModel {
			by = byModel
		}
		if suggestion.Continues {
			if s.Title, err = nextTitle(ctx, tx, suggestion.Title); err != nil {
				return nil, err
			}
		} else if title := fitTitle(secrets.Mask(printable(suggestion.Title)), maxAutoTitleWidth); title != "" {
			s.Title = distinctTitle(title, s.StartedAt, taken, numbers)
		}
		if s.Title == "" {
			continue
		}
		if err := storeTitle(ctx, tx, s.ID, s.Title, by); err != nil {
			return nil, err
		}
		taken[titleKey(s.Title)] = true
		titled = append(titled, s)
	}
	return titled, nil
}

// titleKey is the same for all the titles that resuming by name would take for one conversation.
func titleKey(title string) string {
	base, _ := splitNumber(title)
	return strings.ToLower(base)
}

// distinctTitle makes title unique by adding the session's start date, and then its time. A " #2" would make it look
// like the continuation of another conversation. Failing that it counts on from the number that numbers has for the title.
func distinctTitle(title string, started Time, taken map[string]bool, numbers map[string]int) string {
	labels := []string{""}
	if !started.IsZero() {
		labels = append(labels, started.Local().Format(" (Jan 2)"), started.Local().Format(" (Jan 2, 15:04)"))
	}
	for n := max(2, numbers[title]); ; n++ {
		for _, label := range labels {
			if !taken[titleKey(title+label)] {
				return title + label
			}
		}
		labels = []string{" (" + strconv.Itoa(n) + ")"}
		numbers[title] = n
	}
}
