package history

import (
	"context"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/memory"
)

// WhyWords is [Why] for the entry that holds words, in the first of targets that has one. Failing that it tries any
// case, then the earlier versions of the entries, and then those that are gone. The errors are those of
// [memory.File.Find].
func (h *History) WhyWords(ctx context.Context, words string, targets ...memory.Target) (Answer, error) {
	var noMatch error
	files, errs := h.mem.Unscanned().ReadAll()
	for _, target := range targets {
		var file memory.File
		var entry string
		var err error
		if at := slices.IndexFunc(files, func(f memory.File) bool { return f.Target == target }); at >= 0 {
			file, err = files[at], errs[at]
		} else {
			file, err = h.mem.Read(target)
		}
		if err == nil {
			entry, err = file.Find(memory.Containing(words))
		}
		switch {
		case err == nil:
			return Why(ctx, h.mem, h.db, target, entry)
		case store.Is(err, store.Ambiguous), noMatch == nil && !store.Is(err, store.NoMatch):
			return Answer{}, err
		case noMatch == nil:
			noMatch = err
		}
	}
	if h = h.withDeleted(); len(targets) == len(files) {
		targets = h.mem.Targets()
	}
	rec, err := h.readWhole(ctx, allPrompts)
	if err != nil {
		return Answer{}, err
	}
	switch found := rec.find(words, targets); len(found) {
	case 0:
		return Answer{}, store.Errorf(store.NoMatch, "%w, in any case or earlier version", noMatch).Hintf("`cairn memory read` shows the entries")
	case 1:
		a, err := h.explain(ctx, rec, found[0])
		a.Gone = !rec.holds(found[0])
		return a, err
	default:
		return Answer{}, store.Errorf(store.Ambiguous, "%d entries hold or once held %q", len(found), h.mem.Secrets().Mask(words)).
			Hintf("quote more of one; `cairn memory history WORDS` shows them")
	}
}

func (rec records) holds(key entryKey) bool {
	return slices.Contains(rec.current[key.target], key.text)
}

// find returns the entries that hold words in any case; or else those of which an earlier version did; or else the last
// versions of such entries that are gone.
func (rec records) find(words string, targets []memory.Target) []entryKey {
	words = strings.ToLower(trim(words))
	matches := func(text string) bool { return strings.Contains(strings.ToLower(text), words) && !rec.purged(text) }
	replaced := map[*entryState]bool{}
	for _, s := range rec.states {
		replaced[s.previous] = true
	}
	var now, earlier, gone []entryKey
	for key, latest := range rec.states {
		s := latest
		for s != nil && !matches(s.text) {
			s = s.previous
		}
		switch {
		case s == nil || !slices.Contains(targets, key.target):
		case rec.holds(key) && s == latest:
			now = append(now, key)
		case rec.holds(key):
			earlier = append(earlier, key)
		case !replaced[latest] && !rec.purged(key.text):
			gone = append(gone, key)
		}
	}
	for _, found := range [][]entryKey{now, earlier} {
		if len(found) > 0 {
			return found
		}
	}
	return gone
}
