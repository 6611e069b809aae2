package sessions

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/human"
	"cairn/store/sys/lazy"
)

// Order says which hits come first.
type Order string

// The orders of a search.
const (
	Best   Order = "best"   // by BM25, as Hermes ranks them; the cost grows with the number of hits
	Newest Order = "newest" // last written first; the cost does not grow with the store
)

// Query is a search of messages. Any text is valid; docs/search.md gives the syntax.
type Query struct {
	Text    string
	Source  string    // only conversations from this source
	Project string    // only conversations held in or below this folder, or any folder of this bare name
	Role    string    // only user, assistant, tool or system messages
	Since   time.Time // only messages from this time on
	Until   time.Time // only messages up to this time
	Sort    Order     // Best if empty
	Limit   int       // 0 is no limit

	// All searches the messages of every conversation, in plain order. Without it, hidden conversations and the agent's
	// own searches are left out, and so are the sources tool and subagent unless Source names one; titles come first,
	// then what was said, and cron last; and a search that finds no message widens.
	All bool
	// Typing says that the text is still being typed, so that a word at its very end is a prefix. Source is one too, if
	// no source has that exact name.
	Typing bool
	// FirstHitOnly has [DB.SearchGrouped] read only the first hit of each conversation, and only what the index finds
	// directly, for a list that a fuller one is about to replace.
	FirstHitOnly bool

	roles   []string // if set, only messages of these roles
	ignored []string // warnings about the filters that ParseQuery could not read
}

// A phrase is matched too, so that what looks like a filter inside it stays text.
var filterPattern = lazy.Regexp(`"[^"]*"|(?i)(?:^|\s)(source|project|role|since|until):("[^"]*"|\S*)`)

// ParseQuery reads the text of a search box, in which source:, project:, role:, since: and until: are filters. The first
// letters of a role are enough, and so are those of a project's name at the end of the text. A filter that cannot be
// read is left out, and the search warns of that once the user has typed past it.
func ParseQuery(text string, now time.Time) Query {
	var q Query
	done := 0
	for _, m := range filterPattern().FindAllStringSubmatchIndex(text, -1) {
		if m[2] < 0 {
			continue
		}
		name, value := strings.ToLower(text[m[2]:m[3]]), strings.Trim(text[m[4]:m[5]], `"`)
		if value == "" && m[1] < len(text) {
			continue // as in "source: unknown", which is prose
		}
		if name == "project" && m[1] == len(text) && isFolderName(value) {
			value = strings.TrimSuffix(value, "*") + "*"
		}
		if err := q.setFilter(name, value, now); err != nil && m[1] < len(text) {
			q.ignored = append(q.ignored, fmt.Sprintf("%s: is ignored, because %v", name, err))
		}
		q.Text, done = q.Text+text[done:m[2]], m[1]
	}
	q.Text = strings.TrimLeft(q.Text+text[done:], " ")
	return q
}

// FilterValue returns value as [ParseQuery] reads it after a filter's colon.
func FilterValue(value string) string {
	if strings.Contains(value, " ") {
		return `"` + value + `"`
	}
	return value
}

func (q *Query) setFilter(name, value string, now time.Time) (err error) {
	switch name {
	case "source":
		q.Source = value
	case "project":
		q.Project = value
	case "since":
		q.Since, err = human.Time(value, now)
	case "until":
		q.Until, err = human.Until(value, now)
	case "role":
		i := slices.IndexFunc(roles, func(role string) bool { return strings.HasPrefix(role, strings.ToLower(value)) })
		if i < 0 || value == "" {
			return unknownRole(value)
		}
		q.Role = roles[i]
	}
	return err
}

func (q Query) validate() error {
	switch {
	case q.Role != "" && !slices.Contains(roles, q.Role):
		return unknownRole(q.Role)
	case q.Sort != "" && q.Sort != Best && q.Sort != Newest:
		return store.Errorf(store.BadArguments, "hits cannot be sorted by %q", q.Sort).Hintf("use best or newest")
	case q.Limit < 0:
		return store.Errorf(store.BadArguments, "the limit %d is negative", q.Limit).Hintf("use 0 for no limit")
	}
	return nil
}

func unknownRole(role string) error {
	return store.Errorf(store.BadArguments, "%q is not a role", role).Hintf("use one of %s", strings.Join(roles, ", "))
}

// filtered reports whether q has a filter.
func (q Query) filtered() bool {
	return q.Source != "" || q.Project != "" || q.Role != "" || !q.Since.IsZero() || !q.Until.IsZero()
}
