package hub

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// cairnSuffix is appended to the lock identifier of a skill from a source that only cairn supports. Hermes 0.18.2
// tries such an identifier on every source, and ClawHub reads its last segment as a slug, so `hermes skills update`
// would install someone else's skill of the same name. No slug has parentheses.
const cairnSuffix = "/(cairn)"

func isCairnOnlySource(source string) bool { return source == "local" || source == "git" }

// addCairnSuffixes adds [cairnSuffix] to every entry that needs it, including those that an earlier cairn wrote.
func addCairnSuffixes(entries object) {
	for name := range entries {
		if e := entries.child(name); isCairnOnlySource(e.text("source")) {
			e["identifier"] = strings.TrimSuffix(e.text("identifier"), cairnSuffix) + cairnSuffix
		}
	}
}

// migrateIdentifiers rewrites the lock if an earlier cairn left an identifier without [cairnSuffix].
func (h *Hub) migrateIdentifiers(ctx context.Context) error {
	entries, err := h.entries()
	for name := range entries {
		if e := entries.child(name); isCairnOnlySource(e.text("source")) && !strings.HasSuffix(e.text("identifier"), cairnSuffix) {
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
	if sourceKind(in.Source) != "github" {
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
