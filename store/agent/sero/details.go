package sero

import (
	"slices"
	"strings"
	"unicode"

	"cairn/store"
	"cairn/store/agent/sero/internal/serofile"
	"cairn/store/memory"
	"cairn/store/sys/jstext"
	"cairn/store/sys/lazy"
)

var behaviourLine = lazy.Regexp(`\n+Behaviour:\s*`)

// splitBody parts the text of an entry into its fact and the behaviour that follows from it, which may be "".
func splitBody(body string) (fact, behaviour string) {
	parts := append(behaviourLine().Split(body, 2), "")
	return parts[0], parts[1]
}

// Revise ends text with its behaviour: the one in details, else its own, else that of the entry it replaces.
func (e entryStore) Revise(old, text string, details memory.Details) (revised string, warnings []string, err error) {
	if err := e.checkDelivery(old, details.Delivery); err != nil {
		return "", nil, err
	}
	fact, behaviour := splitBody(text)
	switch _, kept := splitBody(old); {
	case details.Behaviour != "":
		behaviour = details.Behaviour
	case behaviour != "" || kept == "":
		return text, nil, nil
	default:
		behaviour, warnings = kept, []string{"the entry keeps its Behaviour line; write a new one if that no longer holds"}
	}
	return fact + "\n\nBehaviour: " + strings.TrimSpace(behaviour), warnings, nil
}

// checkDelivery refuses an unknown delivery, and a pin that would push another entry out of the prompt.
func (e entryStore) checkDelivery(old, delivery string) error {
	others := slices.DeleteFunc(slices.Clone(e.live), func(f entryFile) bool { return f.delivery() != serofile.Pinned || f.Body == old })
	switch {
	case delivery != "" && !slices.Contains(serofile.Deliveries, delivery):
		return store.Errorf(store.BadArguments, "%q is not a delivery", delivery).Hintf("use one of %s", strings.Join(serofile.Deliveries, ", "))
	case delivery == serofile.Pinned && len(others) >= e.pinnedCap:
		return store.Errorf(store.OverBudget, "Sero loads %d pinned entries, and %d are pinned already", e.pinnedCap, len(others)).
			Hintf("use --delivery %s, or raise pinnedGlobalCap in %s", serofile.OnMatch, serofile.ConfigPath)
	}
	return nil
}

// termsFor returns the terms of an entry that takes the place of old, which is zero for a new one. Without its
// search model, Sero recalls an entry by these alone. Unless the writer gave some, they are the old ones, less those
// that have left the fact, and the words that are new in it.
func termsFor(entry memory.Stored, old serofile.Record) string {
	if entry.Details.Terms != "" {
		return entry.Details.Terms
	}
	const most = 8 // any one term recalls the entry, so a long text gives only its first words
	was, _ := splitBody(old.Body)
	fact, _ := splitBody(entry.Text)
	terms := slices.DeleteFunc(old.Terms(), func(term string) bool { return termsIn(was, []string{term}) > termsIn(fact, []string{term}) })
	fresh := slices.DeleteFunc(keywords(fact), func(word string) bool { return len(terms) > 0 && termsIn(was, []string{word}) > 0 })
	return strings.Join(memory.Distinct(append(terms, fresh[:min(len(fresh), most)]...)), ", ")
}

// commonWords would recall an entry for nearly any message.
const commonWords = ` about after all also always an and any are as at be because been before but by can do does don each every for from
	has have if in instead into is it its like likes ll me more must my need needs never no not now of on only or our over please prefer
	prefers re should so than that the their them then there they this to up use used user uses using ve want wants was we were what when
	which while who will with without would you your `

// keywords returns the distinct words of text that can serve as terms, without the common ones unless it has no others.
func keywords(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
	words = slices.DeleteFunc(memory.Distinct(words), func(word string) bool { return jstext.Len(word) < 2 })
	common := strings.Fields(commonWords)
	if rare := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(common, word) }); len(rare) > 0 {
		return rare
	}
	return words
}
