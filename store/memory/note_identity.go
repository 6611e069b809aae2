package memory

import (
	"context"
	"slices"
	"strings"
	"time"

	"cairn/store"
)

// Identity returns the file that tells the agent who it is. A missing one is empty; the errors are
// those of [store.ReadFile].
func (s *Store) Identity() (Note, error) { return s.Note(Identity, "") }

// AppendIdentity adds draft after a blank line, except that each "Label: value" line of it replaces
// the one line with that label, in any case. What the file holds already is not added again; if that is
// all of draft, it is [store.Conflict] if the agent refuses duplicates, and otherwise a success. The other errors
// are [store.BadArguments] for empty text, [store.Blocked] and [store.OverBudget].
func (s *Store) AppendIdentity(ctx context.Context, draft string) (Note, error) {
	return s.appendIdentity(ctx, draft, relabel)
}

// AddIdentity is [Store.AppendIdentity] that replaces no line.
func (s *Store) AddIdentity(ctx context.Context, draft string) (Note, error) {
	return s.appendIdentity(ctx, draft, func(body, text string) (string, []string, string) { return body, nil, text })
}

// appendIdentity appends what place, which works as [relabel] does, leaves of draft.
func (s *Store) appendIdentity(ctx context.Context, draft string, place func(body, text string) (string, []string, string)) (Note, error) {
	text, err := s.validateNote(draft)
	if err != nil {
		return Note{}, err
	}
	n := s.note(Identity, "")
	return n.edit(ctx, scope, func(old string) (string, string, error) {
		body, replaced, rest := place(n.content(old), text)
		switch {
		case rest != "" && !containsLines(body, rest):
			body = withParagraph(body, rest) + "\n"
		case len(replaced) == 0:
			summary, err := n.duplicate(text)
			return old, summary, err
		}
		if len(replaced) > 0 {
			return n.stamped(body), "Updated " + n.name() + listEntries(", replacing", replaced), nil
		}
		return n.stamped(body), "Added " + excerpt(text) + " to " + n.name(), nil
	})
}

// OverwriteIdentity makes draft the whole file, provided that it still holds what base does. The
// errors are [store.Conflict] if it does not, [store.BadArguments] for empty text, [store.Blocked]
// and [store.OverBudget].
func (s *Store) OverwriteIdentity(ctx context.Context, base Note, draft string) (Note, error) {
	n := s.note(Identity, "")
	text, err := s.validateNote(n.content(draft))
	if err != nil {
		return Note{}, err
	}
	return n.edit(ctx, scope, func(old string) (string, string, error) {
		switch {
		case Trim(n.content(old)) == text:
			return old, n.name() + " is unchanged", nil
		case n.content(old) != base.Content:
			return "", "", store.Errorf(store.Conflict, "%s has changed since it was read, so nothing was written", n.name()).
				Hintf("look at the file as it is now, then make the edit again")
		}
		return n.stamped(text + "\n"), "Overwrote " + n.name(), nil
	})
}

// relabel gives the labelled lines of body the values that text has for them, each in the style it
// was written in. It also returns the lines as they were, and what is left of text.
func relabel(body, text string) (result string, replaced []string, rest string) {
	lines, added := strings.Split(body, "\n"), strings.Split(text, "\n")
	var left []string
	for _, line := range added {
		label, value := labelOf(line)
		// A label may stand on several lines, of which one may say this already.
		if label != "" && slices.ContainsFunc(lines, func(old string) bool { l, v := labelOf(old); return l == label && v == value }) {
			continue
		}
		i := Field(lines, added, line)
		_, was := labelOf(lines[max(i, 0)])
		if i < 0 || was == "" {
			left = append(left, line)
			continue
		}
		replaced = append(replaced, lines[i])
		lines[i] = strings.TrimSuffix(strings.TrimRight(lines[i], " \t"), was) + value
	}
	return strings.Join(lines, "\n"), replaced, Trim(strings.Join(left, "\n"))
}

// labelOf returns the label of a line in lower case and its value, or "" if it has none.
func labelOf(line string) (label, value string) {
	if label, value, ok := Label(line); ok && value != "" {
		return foldText(label), value
	}
	return "", ""
}

// containsLines reports whether body has the lines of text in a row, whatever their case, spacing and bullets.
func containsLines(body, text string) bool {
	fold := func(s string) string {
		lines := []string{""}
		for line := range strings.Lines(s) {
			if line = strings.TrimPrefix(foldText(line), "- "); line != "" {
				lines = append(lines, line)
			}
		}
		return strings.Join(lines, "\n") + "\n"
	}
	return strings.Contains(fold(body), fold(text))
}

// withParagraph returns body, then a blank line unless body is blank, then text.
func withParagraph(body, text string) string {
	if Trim(body) == "" {
		return text
	}
	ends := len(body) - len(strings.TrimRight(body, "\n"))
	return body + strings.Repeat("\n", max(0, 2-ends)) + text
}

// stamped returns body as the file of an identity, under the agent's header.
func (n *noteFile) stamped(body string) string { return n.rules.IdentityHeader(time.Now()) + body }
