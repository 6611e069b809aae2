package hub

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// ownSuffix ends the lock's identifier of a skill from a source that only cairn knows. Hermes 0.18.2
// offers such an identifier to every source, and ClawHub takes its last segment for a slug, so
// `hermes skills update` would install a stranger's skill of the same name. No slug has brackets.
const ownSuffix = "/(cairn)"

func onlyCairnKnows(source string) bool { return source == "local" || source == "git" }

// guardIdentifiers adds [ownSuffix] wherever it is due, also in entries that an earlier cairn wrote.
func guardIdentifiers(entries object) {
	for name := range entries {
		if e := entries.child(name); onlyCairnKnows(e.text("source")) {
			e["identifier"] = strings.TrimSuffix(e.text("identifier"), ownSuffix) + ownSuffix
		}
	}
}

// guardOldEntries rewrites the lock if an earlier cairn left an identifier without [ownSuffix].
func (h *Hub) guardOldEntries(ctx context.Context) error {
	entries, err := h.entries()
	for name := range entries {
		if e := entries.child(name); onlyCairnKnows(e.text("source")) && !strings.HasSuffix(e.text("identifier"), ownSuffix) {
			return h.editLock(ctx, "keep Hermes from updating skills from folders and git", func(object) {})
		}
	}
	return err
}

// warnOfHermesUpdate says what `hermes skills update` would get wrong. From a repository, Hermes 0.18.2
// fetches only SKILL.md and the support files that it mentions, and replaces the folder with those.
func (in *Inspection) warnOfHermesUpdate() {
	if in.Source == "git" {
		in.Warnings = append(in.Warnings, "Hermes cannot update a skill from a git URL; use 'cairn skills update'")
	}
	if family(in.Source) != "github" {
		return
	}
	dropped := 0
	for _, file := range in.Files {
		folder, _, _ := strings.Cut(file, "/")
		support := slices.Contains([]string{"references", "templates", "scripts", "assets", "examples"}, folder)
		if file != skillFile && (!support || !strings.Contains(in.Content, file)) {
			dropped++
		}
	}
	if dropped > 0 {
		in.Warnings = append(in.Warnings, fmt.Sprintf(
			"'hermes skills update' in Hermes 0.18.2 would drop %d of its %d files; use 'cairn skills update'", dropped, len(in.Files)))
	}
}
