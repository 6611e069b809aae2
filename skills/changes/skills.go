package changes

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cairn/skills"
	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/skillcopy"
)

// trail is all the evidence about one skill.
type trail struct {
	dir     string        // from the home, with forward slashes
	skill   *skills.Skill // nil if it is gone
	steps   []edit        // cairn's writes, and the sights around them
	calls   []edit        // the agent's writes, oldest first
	copies  map[string][]skillcopy.Sighting
	changes []*Change
}

func (s *trail) name() string {
	if s.skill != nil {
		return s.skill.Name
	}
	return strings.TrimSuffix(path.Base(s.dir), ".md")
}

func (s *trail) newChange(c Change) *Change {
	s.changes = append(s.changes, &c)
	return &c
}

// trails is the trail of every skill that there is or was.
type trails struct {
	root   string // the skills folder, from the home
	log    *Log
	roots  []agent.SkillRoot // as from [Log.skillRoots]
	byDir  map[string]*trail
	byName map[string]*trail
}

func (t *trails) at(dir string) *trail {
	if t.byDir[dir] == nil {
		t.byDir[dir] = &trail{dir: dir, copies: map[string][]skillcopy.Sighting{}}
		t.byName[path.Base(dir)] = cmp.Or(t.byName[path.Base(dir)], t.byDir[dir])
	}
	return t.byDir[dir]
}

// concerns reports whether dir is one that this project's sessions search. What cairn keeps covers every project.
func (t *trails) concerns(dir string) bool {
	_, inRoot := rootOf(t.roots, filepath.Join(t.log.home.Dir, filepath.FromSlash(dir)))
	return inRoot || len(t.roots) == 0
}

// noteSkillAt starts a trail if the file at an absolute path is, or was, what makes a skill.
func (t *trails) noteSkillAt(file string) {
	root, _ := rootOf(t.roots, file)
	switch dir := t.log.fromHome(filepath.Dir(file)); {
	case root.Files && filepath.Ext(file) == ".md":
		t.at(t.log.fromHome(file))
	case filepath.Base(file) == skillFile && t.concerns(dir):
		t.at(dir)
	}
}

// holding returns the skill that holds the file at an absolute path, or nil, and the file's path in it.
func (t *trails) holding(file string) (*trail, string) {
	for dir := file; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if s := t.byDir[t.log.fromHome(dir)]; s != nil {
			name, _ := files.Rel(dir, file)
			return s, filepath.ToSlash(name)
		}
	}
	return nil, ""
}

// named returns the skill that the agent calls name, which is that of its folder.
func (t *trails) named(name, category string) *trail {
	dir := path.Join(t.root, category, name)
	if s := t.byDir[dir]; s != nil && (s.skill != nil || category != "") {
		return s
	} else if s := t.byName[path.Base(name)]; s != nil {
		return s
	}
	return t.at(dir)
}

// addSkills adds the history of every skill.
func (l *Log) addSkills(ctx context.Context, list *List) {
	all, err := skills.All(ctx, l.home)
	if err != nil {
		list.warn("the skills cannot be read", err)
		return
	}
	t := &trails{log: l, roots: l.skillRoots(), root: l.home.SkillFile(), byDir: map[string]*trail{}, byName: map[string]*trail{}}
	for _, external := range []bool{false, true} { // the home's own come first for a name
		for i, s := range all {
			if (s.Origin == skills.External) == external {
				t.at(l.fromHome(s.Place())).skill = &all[i]
			}
		}
	}
	for _, s := range all {
		t.byName[s.Name] = cmp.Or(t.byName[s.Name], t.byDir[l.fromHome(s.Place())])
	}
	seen, err := l.observe(ctx, all)
	list.warn("changes to skills' files cannot be followed", err)
	byDir := func(a, b skillcopy.Key) int { return strings.Compare(a.Dir, b.Dir) }
	for _, key := range slices.SortedFunc(maps.Keys(seen.Files), byDir) {
		if t.concerns(key.Dir) {
			t.at(key.Dir).copies[key.File] = seen.Files[key]
		}
	}
	t.addRecords(l.records(list, "skills", "memory")) // making room in memory can write a skill
	calls, err := l.db.Calls(ctx, manageTool)
	views, viewErr := l.readViews(ctx, calls)
	list.warn("the history of skills from conversations is incomplete", cmp.Or(err, viewErr, l.addFileEdits(ctx, t)))
	t.addCalls(calls, views)

	clues := clues{l.history().Unstored(manageTool, calls), l.readUsage(), l.records(list, "hub", "skill-marks")}
	for _, dir := range slices.Sorted(maps.Keys(t.byDir)) {
		s := t.byDir[dir]
		for _, gaps := range l.replaySkill(s) {
			clues.explain(ctx, s, gaps)
		}
		clues.addUsage(ctx, s)
		for _, c := range slices.Backward(s.changes) {
			if l.finish(s, c) {
				list.Changes = append(list.Changes, *c)
			}
		}
	}
}

// records returns the changes that were made through cairn in some of its journals.
func (l *Log) records(list *List, scopes ...string) (all []store.Record) {
	for _, scope := range scopes {
		records, warnings, err := l.home.Journal(scope)
		if scope == "skills" { // the history of memory warns of its own, and the rest are only clues
			list.Warnings = append(list.Warnings, warnings...)
			list.warn("the journal of skills cannot be read", err)
		}
		all = append(all, slices.DeleteFunc(records, func(r store.Record) bool { return r.By != store.ByCairn || r.Erased })...)
	}
	return all
}

func (t *trails) addRecords(records []store.Record) {
	for _, r := range records {
		for _, f := range r.Files {
			t.noteSkillAt(t.log.home.Path(f.Path))
		}
	}
	for _, r := range records {
		changes := map[*trail]*Change{}
		for _, f := range r.Files {
			s, file := t.holding(t.log.home.Path(f.Path))
			if s == nil {
				continue
			}
			if changes[s] == nil {
				c := Change{ID: newID("journal", r.ID, r.Time.UnixNano(), s.dir), By: store.ByCairn, Client: r.Client}
				if c.Time.Time = r.Time; r.Client != "" {
					c.By = ByAgent
				}
				changes[s] = s.newChange(c)
			}
			e := edit{file: file, at: r.Time, before: decodeContent(f.Before), after: decodeContent(f.After), change: changes[s]}
			s.steps = append(s.steps, sight(file, r.Time, e.before), e)
		}
	}
}

// replaySkill gives each change of s its edits. It returns what no write explains, grouped by the visit that found it, oldest first.
func (l *Log) replaySkill(s *trail) [][]gap {
	steps := map[string][]edit{}
	for _, e := range s.steps {
		steps[e.file] = append(steps[e.file], e)
	}
	for _, e := range s.calls {
		steps[e.file] = slices.Clip(steps[e.file]) // the file has a trail, if only of calls
	}
	for file, sightings := range s.copies {
		if _, written := steps[file]; !written && len(sightings) == 1 && len(s.calls) == 0 {
			continue // as nearly every file is
		}
		for _, seen := range sightings {
			e := sight(file, seen.Seen, seen.Content)
			e.written, e.shipped = seen.Modified, seen.Shipped
			steps[file] = append(steps[file], e)
		}
	}
	found, now := map[time.Time][]gap{}, time.Now().UTC()
	for _, file := range slices.Sorted(maps.Keys(steps)) {
		last := sight(file, now, readContent(filepath.Join(l.folder(s), file)))
		last.undated = true
		all, gaps := replay(append(steps[file], last), s.callsOn(file, now))
		for _, e := range all {
			if e.change != nil {
				e.change.addEdit(e)
			}
		}
		for _, g := range gaps {
			found[g.at] = append(found[g.at], g)
		}
	}
	var groups [][]gap
	for _, at := range slices.SortedFunc(maps.Keys(found), time.Time.Compare) {
		groups = append(groups, found[at])
	}
	return groups
}

// callsOn returns the agent's writes to one file, none later than now. A new skill has no other file, and a deleted one loses all.
func (s *trail) callsOn(file string, now time.Time) (calls []edit) {
	for _, e := range s.calls {
		if e.at.After(now) {
			e.at = now
		}
		switch {
		case e.file == file:
			calls = append(calls, e)
		case e.direct:
		case e.file == skillFile && e.after.State == absent:
			calls = append(calls, edit{file: file, at: e.at, after: e.after, change: e.change})
		case e.file == skillFile && e.before.State == absent:
			calls = append(calls, edit{file: file, at: e.at, before: e.before, after: e.before, change: e.change})
		}
	}
	return calls
}

// addEdit adds a write to c. Several to one file, as in a batch, become one if their texts are known.
func (c *Change) addEdit(e edit) {
	if n := len(c.edits); n > 0 && c.edits[n-1].file == e.file && c.edits[n-1].after.Known() && c.edits[n-1].after == e.before {
		e.before, e.patch = c.edits[n-1].before, nil
		c.edits = c.edits[:n-1]
	}
	c.edits = append(c.edits, e)
}

func (l *Log) folder(s *trail) string {
	return filepath.Join(l.home.Dir, filepath.FromSlash(s.dir))
}

// finish completes a change to a skill, and reports whether it changed anything.
func (l *Log) finish(s *trail, c *Change) bool {
	hadEdits := len(c.edits) > 0
	c.edits = slices.DeleteFunc(c.edits, func(e edit) bool { return e.before.Known() && e.before == e.after })
	if hadEdits && len(c.edits) == 0 {
		return false
	}
	if i := slices.IndexFunc(c.edits, func(e edit) bool { return e.file == skillFile }); i > 0 {
		slices.SortStableFunc(c.edits, func(a, b edit) int { return cmp.Compare(rank(a), rank(b)) })
	}
	c.Layer, c.Name, c.File, c.folder, c.content = Skills, s.name(), skillFile, l.folder(s), hashEdits(s.dir, c.edits)
	for _, e := range c.edits {
		c.parts = append(c.parts, newID(s.dir, e.file, e.after))
	}
	c.Added, c.Removed, c.revert = []string{}, []string{}, notOnRecord(c.Name)
	if s.skill != nil {
		c.Dir = s.skill.Place()
	}
	did := c.Summary
	if hadEdits {
		did = cmp.Or(did, describe(c.edits))
		for i := range c.edits {
			if c.edits[i].file == wholeSkill {
				c.edits[i].file = path.Base(s.dir)
			}
		}
		c.File, c.revert = c.edits[0].file, l.revertEdits(c.Name, c.folder, c.edits)
	}
	if did == wasDeleted && s.skill == nil && l.isArchived(s) {
		did, c.revert = "was archived", func(context.Context) (string, error) {
			return "", store.Errorf(store.Unsupported, "%s is in the archive", c.Name).
				Hintf("`cairn skills restore %s` brings it back", store.ShellQuote(c.Name))
		}
	}
	c.Summary = "Skill " + c.Name + " " + did
	return true
}

// rank puts SKILL.md before the other files.
func rank(e edit) int {
	if e.file == skillFile {
		return 0
	}
	return 1
}

const (
	wasCreated = "was created"
	wasEdited  = "was edited"
	wasDeleted = "was deleted"
)

func describe(edits []edit) string {
	e := edits[0]
	switch manifest := e.file == skillFile || e.file == wholeSkill; {
	case manifest && e.before.State == absent:
		return wasCreated
	case manifest && e.after.State == absent:
		return wasDeleted
	case len(edits) == 1 && e.before.State == absent:
		return "gained " + e.file
	case len(edits) == 1 && e.after.State == absent:
		return "lost " + e.file
	default:
		return wasEdited
	}
}

func hashEdits(dir string, edits []edit) string {
	parts := []any{dir}
	for _, e := range edits {
		parts = append(parts, e.file, e.before.State, e.before.Text, e.after.State, e.after.Text)
	}
	return newID(parts...)
}
