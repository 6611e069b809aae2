package search

import (
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/plur"
)

// Has reports whether a layer exists. Only the engrams can be absent; they exist once a PLUR store is configured, even
// if wrongly.
func (f *Finder) Has(layer Layer) bool {
	if layer != Engrams {
		return true
	}
	engrams, err := f.engrams()
	return store.Is(err, store.BadArguments) || err == nil && engrams.Exists()
}

// readEngrams reads the active engrams of every scope, except those superseded in their own scope or globally.
func (lf *layerFiles) readEngrams(locate func() (*plur.Store, error)) error {
	engrams, err := locate()
	if err != nil {
		return err
	}
	listed, err := engrams.List(plur.Filter{})
	if err != nil {
		return err
	}
	lf.skipped = listed.Warnings
	scopes := make(map[string]string, len(listed.Engrams))
	for _, e := range listed.Engrams {
		scopes[e.ID] = e.Scope
	}
	for _, e := range listed.Engrams {
		if slices.ContainsFunc(e.SupersededBy, func(id string) bool { return scopes[id] == e.Scope || scopes[id] == "global" }) {
			continue
		}
		lf.add(chunk{
			Result: Result{Layer: Engrams, Ref: e.ID, Title: e.ID, Text: e.Statement, item: e.ID},
			label:  strings.TrimSpace(strings.Join(e.Tags, " ") + " " + e.Domain),
		})
	}
	return nil
}
