package skills

import (
	"cmp"
	"slices"
	"time"

	"cairn/skills"
	"cairn/store/agent"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// group is a heading of the catalog. Those of a lower rank come first.
type group struct {
	rank int
	name string
}

var (
	recentGroup   = group{0, "Recently changed"}
	usedGroup     = group{0, "In use"}
	keptGroup     = group{1, "New or needed"}
	unusedGroup   = group{2, "Never used"}
	idleGroup     = group{3, "Not offered to the agent"}
	archivedGroup = group{9, "Archived"}

	originGroups = map[skills.Origin]group{
		skills.Local:    {1, "Yours"},
		skills.Hub:      {2, "From the hub"},
		skills.External: {3, "Read-only"},
		skills.Bundled:  {4, "Bundled"},
	}
	scopeGroups = map[agent.Scope]group{
		agent.PersonalScope: {1, "Personal"},
		agent.ProjectScope:  {1, "Project"},
		agent.PluginScope:   {3, "Plug-ins"},
		agent.ManagedScope:  {3, "Administrator's"},
	}
)

// homeGroup returns the group of a skill's scope or, if it has none, of its origin.
func homeGroup(s *skills.Skill) group {
	if g, ok := scopeGroups[s.Scope]; ok {
		return g
	}
	return originGroups[s.Origin]
}

// byOrigin puts what changed lately first, and then the person's own skills before the others, by category.
func byOrigin(s *skills.Skill, now time.Time) group {
	if s.Recent(now) && s.Scope == "" { // only the scope tells namesakes apart
		return recentGroup
	}
	g := homeGroup(s)
	g.name = widget.Dotted(g.name, themes.Line(string(s.Category)))
	return g
}

// byUse sets apart the skills that cost tokens for nothing. One that is turned off stays in its
// group, so that the row does not move away from under the cursor.
func byUse(s *skills.Skill, now time.Time) group {
	switch {
	case s.Used():
		return usedGroup
	case s.KeptFor(now) != "":
		return keptGroup
	case s.Tokens > 0 || s.Disabled():
		return unusedGroup
	}
	return idleGroup
}

// regroup sorts every skill into its group, and rebuilds the rows as [tab.refilter] does.
func (t *tab) regroup(keep *skills.Skill) bool {
	now := t.env.Now()
	t.sorted = nil
	for i := range t.listing.Skills {
		s := &t.listing.Skills[i]
		// The history dates a copy, so that it has no say in what is unused, here or in the command.
		dated := *s
		if last, ok := t.history.lastChange(s); ok {
			dated.Changed = last.Time.Time
		}
		r := row{skill: s, label: themes.Line(s.Name), changed: dated.Changed, group: byOrigin(&dated, now)}
		if t.byUse {
			r.group = byUse(s, now)
		}
		t.sorted = append(t.sorted, r)
	}
	for i := range t.archived {
		t.sorted = append(t.sorted, row{skill: &t.archived[i], label: themes.Line(t.archived[i].Name), group: archivedGroup})
	}
	slices.SortStableFunc(t.sorted, func(a, b row) int {
		within := 0
		switch a.group {
		case recentGroup:
			within = b.changed.Compare(a.changed)
		case usedGroup:
			within = cmp.Compare(b.skill.Uses, a.skill.Uses)
		}
		return cmp.Or(cmp.Compare(a.group.rank, b.group.rank), cmp.Compare(a.group.name, b.group.name), within)
	})
	return t.refilter(keep)
}
