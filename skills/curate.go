package skills

import (
	"context"
	"slices"

	"cairn/store"
)

// Measure is a reversible action on a skill: archive, disable, pin, or the reverse of one.
type Measure string

// The measures, each followed by the one that takes it back.
const (
	Archive Measure = "archive" // move its folder to .archive
	Restore Measure = "restore"
	Disable Measure = "disable" // turn it off in the agent's settings
	Enable  Measure = "enable"
	Pin     Measure = "pin" // keep it from being archived or deleted
	Unpin   Measure = "unpin"
)

// Curation is the result of a [Measure].
type Curation struct {
	Skill    Skill    `json:"skill"`        // the first of Skills
	Skills   []Skill  `json:"skills"`       // as they are now; archived ones as they were
	Saved    int      `json:"tokens_saved"` // in every request; negative if the catalog grew
	Tokens   int      `json:"tokens"`       // what the catalog costs now
	Warnings []string `json:"warnings,omitempty"`
}

// Curate applies a measure to the named skills. If one of them is refused, none is changed. The
// errors are those of [Catalog.Find], [Catalog.Archivable] and [store.Home.SetConfig], Conflict if
// a restored skill's place or name is taken, and Damaged if .usage.json cannot be parsed.
func Curate(ctx context.Context, home store.Home, measure Measure, names ...string) (Curation, error) {
	if err := home.Writable(); err != nil {
		return Curation{}, err
	}
	if measure != Disable && measure != Enable && OwnRules(home) {
		return Curation{}, Lacks(home, "way to "+string(measure)+" a skill")
	}
	before, err := Load(ctx, home, Options{})
	if err != nil {
		return Curation{}, err
	}
	chosen, err := before.findAll(ctx, home, measure, names)
	if err != nil {
		return Curation{}, err
	}
	switch measure {
	case Archive:
		err = before.archive(ctx, home, chosen)
	case Restore:
		err = before.restore(ctx, home, chosen)
	case Disable, Enable:
		err = setDisabled(ctx, home, chosen, measure == Disable)
	case Pin, Unpin:
		err = setPinned(ctx, home, chosen, measure == Pin)
	default:
		err = store.Errorf(store.BadArguments, "%q cannot be done to a skill", measure).
			Hintf("use archive, restore, disable, enable, pin or unpin")
	}
	if err != nil {
		return Curation{}, err
	}
	after, err := Load(context.WithoutCancel(ctx), home, Options{})
	if err != nil {
		return Curation{}, err
	}
	result := Curation{Skills: chosen, Tokens: store.Tokens(after.index)}
	for i, s := range chosen {
		if at := slices.IndexFunc(after.skills, s.sameAs); at >= 0 {
			chosen[i] = after.skills[at]
		}
		if need := s.NeededBy(); need != "" && (measure == Archive || measure == Disable) {
			result.Warnings = append(result.Warnings, need+", and will run without it")
		}
		if OwnRules(home) {
			if warning := after.switchWarning(chosen[i], measure == Enable); warning != "" {
				result.Warnings = append(result.Warnings, warning)
			}
		} else if off := chosen[i].Disabled(); measure == Enable && off || measure == Disable && !off && s.broken == nil {
			result.Warnings = append(result.Warnings,
				"the administrator's config.yaml, or a variable in yours, still decides whether "+s.Name+" is disabled")
		}
	}
	result.Skill, result.Saved = chosen[0], store.Tokens(before.index)-result.Tokens
	return result, nil
}

func (s Skill) sameAs(other Skill) bool { return s.Root == other.Root && s.Path == other.Path }

// findAll finds each name once: among the archived skills for [Restore], else in c.
func (c *Catalog) findAll(ctx context.Context, home store.Home, measure Measure, names []string) ([]Skill, error) {
	if len(names) == 0 {
		return nil, store.Errorf(store.BadArguments, "no skill was named").Hintf("name one or more")
	}
	from := c
	if measure == Restore {
		archived, err := Archived(ctx, home)
		if err != nil {
			return nil, err
		}
		from = &Catalog{skills: archived}
	}
	var chosen []Skill
	for _, name := range names {
		s, err := from.Find(name)
		if measure == Restore && store.Is(err, store.NotFound) {
			err = store.Errorf(store.NotFound, "no archived skill is called %q", name).Hintf("'cairn skills archived' lists them")
		}
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(chosen, s.sameAs) {
			chosen = append(chosen, s)
		}
	}
	return chosen, nil
}

// setDisabled lists skills under the name that Hermes sees, and under their author's if it differs.
func setDisabled(ctx context.Context, home store.Home, chosen []Skill, off bool) error {
	if OwnRules(home) {
		return switchByRules(ctx, home, chosen, !off)
	}
	if off && home.Layout().OwnSkillSwitch {
		return store.Errorf(store.Unsupported, "cairn cannot disable a skill in %s", home.Agent.Name()).
			Hintf("archive it, or turn it off in %s's own settings", home.Agent.Name())
	}
	for _, s := range chosen {
		if off && slices.Contains(home.Dialect().EssentialSkills, s.seen.name) {
			return store.Errorf(store.Unsupported, "%s cannot be disabled: Hermes always offers it", s.Name).Hintf("leave it out")
		}
	}
	edit := func(list []string) []string {
		for _, s := range chosen {
			names := []string{s.seen.name, s.Name}
			if !off {
				names = append(names, s.folder(), s.indexName)
				list = slices.DeleteFunc(list, func(name string) bool { return slices.Contains(names, name) })
				continue
			}
			for _, name := range names {
				if !slices.Contains(list, name) {
					list = append(list, name)
				}
			}
		}
		return list
	}
	if err := home.SetConfig(ctx, "skills.disabled", edit); err != nil || off {
		return err
	}
	key := "skills.platform_disabled." + surfaceOf(home.Env())
	if !home.Config().Has(key) {
		return nil
	}
	return home.SetConfig(ctx, key, edit)
}

func setPinned(ctx context.Context, home store.Home, chosen []Skill, pinned bool) error {
	return updateUsageState(ctx, home, func(m *usageState) error {
		for _, s := range chosen {
			if s.Pinned != pinned {
				m.record(s)["pinned"] = pinned
			}
		}
		return nil
	})
}
