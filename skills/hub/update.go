package hub

import (
	"context"
	"slices"
	"strings"

	"cairn/skills"
	"cairn/store"
)

// Check asks the sources about the named skills, or about all if none is named, and changes no
// skill. A source that fails makes its skill Unavailable, and the others are still checked.
func (h *Hub) Check(ctx context.Context, names []string, progress store.Progress) (Listing, error) {
	selected, err := h.selectSkills(ctx, names)
	if err != nil {
		return Listing{}, err
	}
	for i := range selected {
		progress.Report(i, len(selected), selected[i].Name)
		h.check(ctx, &selected[i])
		if err := ctx.Err(); err != nil {
			return Listing{}, err
		}
	}
	return Listing{selected}, nil
}

func (h *Hub) selectSkills(ctx context.Context, names []string) ([]Skill, error) {
	if len(names) == 0 {
		list, err := h.List()
		return list.Skills, err
	}
	var selected []Skill
	for _, name := range names {
		s, err := h.Find(ctx, name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(selected, func(other Skill) bool { return other.Name == s.Name }) {
			selected = append(selected, s)
		}
	}
	return selected, nil
}

// check compares s with its source, sets its status, and returns the source's version, if any.
func (h *Hub) check(ctx context.Context, s *Skill) *Inspection {
	if s.Status != Installed {
		return nil
	}
	in, err := h.refetch(ctx, s.Origin)
	switch {
	case err != nil:
		s.Status, s.Reason = Unavailable, err.Error()
	case in.tree.hasHash(s.hash):
		s.Status, s.Edits = UpToDate, in.upstream.Sums.changes(s.tree.sums())
	default:
		s.Status = UpdateAvailable
		_, _, s.Conflicts = s.merge(in.tree)
		if s.base != nil {
			s.Changes = s.base.changes(in.upstream.Sums)
		}
	}
	return in
}

// refetch fetches an installed skill from the source that it came from, and from no other.
func (h *Hub) refetch(ctx context.Context, origin Origin) (*Inspection, error) {
	id := origin.Identifier
	if origin.Source == "clawhub" && !strings.HasPrefix(id, "clawhub") {
		id = "clawhub/" + id // Hermes records the bare slug
	}
	in, err := h.fetch(ctx, id, nil)
	if err != nil {
		return nil, err
	}
	if sourceKind(in.Source) != sourceKind(origin.Source) {
		return nil, store.Errorf(store.Unsupported, "it came from %s, but %s now leads to %s", origin.Source, id, in.Source).
			Hintf("uninstall it, and install it from the source that you mean")
	}
	in.Name, in.Path, in.Source, in.Identifier = origin.Name, origin.Path, origin.Source, origin.Identifier
	return in, nil
}

// sourceKind maps every source whose files come from GitHub to "github".
func sourceKind(source string) string {
	if slices.Contains([]string{"skills.sh", "skills-sh", "claude-marketplace"}, source) {
		return "github"
	}
	return source
}

// Updates lists the outcome of an update for each skill.
type Updates struct {
	Skills []Result `json:"skills"`
}

// Update brings the named skills, or all if none is named, up to date. Local edits are carried
// over; a skill with a file that both sides changed is Skipped, unless force takes the source's
// version of that file. An edited skill is kept as it was in the result's Backup. A new version
// that the scan refuses is Quarantined, even with force, and the installed one stays.
func (h *Hub) Update(ctx context.Context, names []string, force bool, progress store.Progress) (Updates, error) {
	updates := Updates{Skills: []Result{}}
	if err := h.home.Writable(); err != nil {
		return updates, err
	}
	if err := h.recoverFirst(ctx); err != nil {
		return updates, err
	}
	selected, err := h.selectSkills(ctx, names)
	if err != nil {
		return updates, err
	}
	if err := h.migrateIdentifiers(ctx); err != nil {
		return updates, err
	}
	for i, s := range selected {
		progress.Report(i, len(selected), s.Name)
		r, err := h.update(ctx, s, force)
		if err != nil {
			r = newResult(s.Origin, Unavailable)
			r.Reason = err.Error()
		}
		updates.Skills = append(updates.Skills, r)
		if err := ctx.Err(); err != nil {
			return updates, err
		}
	}
	return updates, nil
}

func (h *Hub) update(ctx context.Context, s Skill, force bool) (Result, error) {
	in := h.check(ctx, &s)
	if s.Status != UpdateAvailable {
		r := newResult(s.Origin, s.Status)
		r.Reason, r.Verdict, r.Kept = s.Reason, s.Verdict, s.Edits
		return r, nil
	}
	if err := in.scan(ctx, h.home); err != nil {
		return Result{}, err
	}
	unlock, err := h.lock(ctx)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	if in.Refusal != "" {
		return h.quarantine(ctx, in)
	}
	return h.replace(ctx, in, force)
}

// replace installs a new version over an installed skill.
func (h *Hub) replace(ctx context.Context, in *Inspection, force bool) (Result, error) {
	catalog, err := skills.All(ctx, h.home)
	if err != nil {
		return Result{}, err
	}
	s, err := h.Find(ctx, in.Name) // again, since fetching takes time
	if err != nil {
		return Result{}, err
	}
	if s.Status != Installed || s.Path != in.Path || s.Identifier != in.Identifier {
		return Result{}, store.Errorf(store.Conflict, "%s is no longer installed as it was", s.Name).Hintf("see 'cairn skills check %s'", s.Name)
	}
	own := func(other skills.Skill) bool {
		return other.Origin != skills.External && strings.HasPrefix(other.Path, s.Path+"/")
	}
	if err := in.checkNames(slices.DeleteFunc(catalog, own)); err != nil {
		return Result{}, err
	}
	merged, kept, conflicts := s.merge(in.tree)
	if len(conflicts) > 0 && !force {
		r := in.result(Skipped)
		r.Reason = "the update would overwrite local edits to " + strings.Join(conflicts, ", ")
		if s.base == nil {
			r.Reason = "it has local edits, which cannot be told from the source's changes to " + strings.Join(conflicts, ", ")
		}
		return r, nil
	}
	r := in.result(Updated)
	r.Kept = kept
	if r.Backup, err = h.installFiles(ctx, in, merged, true); err != nil {
		return Result{}, err
	}
	h.afterInstall(&r, in)
	return r, nil
}
