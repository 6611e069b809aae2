package search

import (
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/plur"
)

// Has reports whether there is a layer to search. Only the engrams can be absent: they are there
// once a PLUR store is set up, rightly or wrongly.
func (f *Finder) Has(layer Layer) bool {
	if layer != Engrams {
		return true
	}
	engrams, err := f.engrams()
	return store.Is(err, store.BadArguments) || err == nil && engrams.Exists()
}

// readEngrams takes the engrams in force, of every scope, less those that have been corrected
// wherever they held.
func (sh *shelf) readEngrams(locate func() (*plur.Store, error)) error {
	engrams, err := locate()
	if err != nil {
		return err
	}
	listed, err := engrams.List(plur.Filter{})
	if err != nil {
		return err
	}
	sh.skipped = listed.Warnings
	scopes := make(map[string]string, len(listed.Engrams))
	for _, e := range listed.Engrams {
		scopes[e.ID] = e.Scope
	}
	for _, e := range listed.Engrams {
		if slices.ContainsFunc(e.SupersededBy, func(id string) bool { return scopes[id] == e.Scope || scopes[id] == "global" }) {
			continue
		}
		sh.add(piece{
			Result: Result{Layer: Engrams, Ref: e.ID, Title: e.ID, Text: e.Statement, item: e.ID},
			label:  strings.TrimSpace(strings.Join(e.Tags, " ") + " " + e.Domain),
		})
	}
	return nil
}
