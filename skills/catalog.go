package skills

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/sys/panics"
)

// Options replace what [Load] would otherwise work out about the agent.
type Options struct {
	Toolsets []string // unless nil, the only toolsets, or single tools, that are available
	OS       string   // as in GOOS; this machine's if empty
}

// Catalog is Level 0: every skill that was found, at the moment of loading. It never changes, so
// goroutines may share it.
type Catalog struct {
	home       store.Home
	missing    []JobNeed
	jobsUnread bool    // the list of scheduled jobs is damaged
	skills     []Skill // in order of precedence: by root, then by path
	index      string
	indexOff   string
	inferred   bool
	warnings   store.Problems
}

// Load reads the skills of a home, of its further skill folders and of a trusted project. A skill that is hidden,
// shadowed or broken is kept, with the reason. Load fails only if ctx ends or the home's skills folder is
// there and cannot be listed.
func Load(ctx context.Context, home store.Home, opts Options) (*Catalog, error) {
	if loader, ok := home.Agent.(agent.SkillLoader); ok {
		if opts.Toolsets != nil {
			return nil, Lacks(home, "toolsets")
		}
		return loadByRules(ctx, home, loader)
	}
	config, dialect := home.Config(), home.Dialect()
	m := inspect(home, config, opts)
	m.disabled = slices.DeleteFunc(m.disabled, func(name string) bool {
		return home.Layout().OwnSkillSwitch || slices.Contains(dialect.EssentialSkills, name)
	})
	var skills []Skill
	descriptions := map[string]string{}
	roots, warnings := findRoots(home, config, dialect)
	for _, root := range roots {
		found, err := discover(ctx, root, dialect)
		if err != nil && root.tier == homeTier {
			return nil, cmp.Or(ctx.Err(), err)
		} else if err != nil {
			warnings.Addf(Unreadable, "%v", err)
			continue
		}
		if root.tier == createTier { // it may lie inside the home's skills folder, or around it
			found.skills = filter(found.skills, func(s Skill) bool { return !files.Within(home.SkillPath(), s.file()) })
		}
		skills = append(skills, found.skills...)
		describeCategories(descriptions, found)
	}
	if err := readAll(ctx, skills, dialect); err != nil {
		return nil, err
	}
	records := readRecords(home.SkillPath())
	env := home.Env()
	for i := range skills {
		m.activate(&skills[i])
		skills[i].checkVariables(env)
		records.annotate(&skills[i])
	}
	dateByFiles(skills)
	if dialect.SkillGates {
		applyGates(ctx, home, skills)
	}
	if dialect.TieredSkills {
		resolveTiers(skills, m)
	} else {
		resolveNameClashes(skills)
	}
	assignCommands(skills, m)
	c := &Catalog{
		home:     home,
		index:    newIndexStyle(dialect, config).build(skills, descriptions, m),
		skills:   skills,
		indexOff: m.toolsets.indexOff(),
		inferred: m.toolsets.inferred,
	}
	if c.indexOff != "" && len(skills) > 0 {
		c.warnings.Addf(NoIndex, "no skill costs anything: %s", c.indexOff)
		for i := range skills {
			skills[i].Tokens = 0
		}
	}
	for _, warning := range config.Warnings() {
		c.warnings.Addf(BadSetting, "%s", warning)
	}
	c.warnings = slices.Concat(c.warnings, warnings, records.warnings)
	c.assignJobs(home)
	return c, nil
}

// Watched returns the few paths that change when the agent writes, uses, installs or disables a
// skill. An edit by other means may change none of them.
func Watched(home store.Home) []string {
	if loader, ok := home.Agent.(agent.SkillLoader); ok {
		paths := append(loader.SkillSettings(home), home.Own("journal", "skills"))
		for _, root := range loader.SkillRoots(home) {
			paths = append(paths, root.Dir)
		}
		return paths
	}
	return []string{
		home.SkillPath(), home.SkillPath(usageFile), home.SkillPath(lockFile),
		home.Path("config.yaml"), home.Path(".env"), home.Path(jobsPath),
		home.Own("journal", "skills"), // for what another cairn writes, however deep in a category
	}
}

// readAll reads the skills on every core: parsing YAML is most of the cost of a catalog.
func readAll(ctx context.Context, skills []Skill, dialect store.Dialect) error {
	var wg panics.Group
	for share := range slices.Chunk(skills, len(skills)/runtime.GOMAXPROCS(0)+1) {
		wg.Go(func() {
			for i := 0; i < len(share) && ctx.Err() == nil; i++ {
				share[i].read(dialect)
			}
		})
	}
	wg.Wait()
	return ctx.Err()
}

// Index returns the list of skills in the agent's prompt, byte for byte as the agent
// builds it, or "" if it offers no skill.
func (c *Catalog) Index() string { return c.index }

// Indexed returns how many skills have a line in [Catalog.Index].
func (c *Catalog) Indexed() int {
	return len(filter(c.skills, func(s Skill) bool { return s.IndexLine != "" }))
}

// IndexOff returns why the agent's settings keep [Catalog.Index] out of its prompt, or "" if they do not.
func (c *Catalog) IndexOff() string { return c.indexOff }

// Order is a way to sort a [Listing].
type Order string

// The orders of a listing.
const (
	ByName Order = "name" // by category, then by name; for an agent with [OwnRules], as it lists them
	ByCost Order = "cost" // the most expensive line of the index first
	ByUses Order = "uses" // the most used first
)

// Listing is the catalog as it is shown.
type Listing struct {
	Skills   []Skill        `json:"skills"`
	Tokens   int            `json:"tokens"`       // the cost of [Catalog.Index]
	Hidden   int            `json:"hidden_count"` // listed or not
	Inferred bool           `json:"toolsets_inferred"`
	Warnings store.Problems `json:"warnings,omitempty"` // about the configuration; a skill has its own
}

// List returns the skills that are offered and, with all, the hidden ones too. An unknown order is
// BadArguments.
func (c *Catalog) List(all bool, order Order) (Listing, error) {
	first, ok := map[Order]func(a, b Skill) int{
		ByName: func(Skill, Skill) int { return 0 },
		ByCost: func(a, b Skill) int { return cmp.Compare(b.Tokens, a.Tokens) },
		ByUses: func(a, b Skill) int { return cmp.Compare(b.Uses, a.Uses) },
	}[order]
	if !ok {
		return Listing{}, store.Errorf(store.BadArguments, "skills cannot be sorted by %q", order).Hintf("use name, cost or uses")
	}
	list := Listing{Skills: []Skill{}, Tokens: store.Tokens(c.index), Inferred: c.inferred, Warnings: c.warnings}
	if c.indexOff != "" {
		list.Tokens = 0
	}
	for _, s := range c.skills {
		if s.Hidden != "" {
			list.Hidden++
		}
		if all || s.Hidden == "" {
			list.Skills = append(list.Skills, s)
		}
	}
	slices.SortStableFunc(list.Skills, func(a, b Skill) int {
		if OwnRules(c.home) {
			return first(a, b)
		}
		return cmp.Or(first(a, b), cmp.Compare(a.Category, b.Category), strings.Compare(a.Name, b.Name))
	})
	return list, nil
}

// All returns every skill of a home, hidden ones too, ordered by name. It fails as [Load] does.
func All(ctx context.Context, home store.Home) ([]Skill, error) {
	catalog, err := Load(ctx, home, Options{})
	if err != nil {
		return nil, err
	}
	listing, err := catalog.List(true, ByName)
	return listing.Skills, err
}

// TakenNames returns a function that lists, in lower case, the names that a new skill must not have: those of the
// skills in every root, and of the folders and Markdown files that Hermes would confuse it with.
func TakenNames(home store.Home) func(context.Context) (map[string]bool, error) {
	return func(ctx context.Context) (map[string]bool, error) {
		all, err := All(ctx, home)
		if err != nil {
			return nil, err
		}
		taken := map[string]bool{}
		for _, skill := range all {
			for _, name := range []string{skill.Name, skill.folder(), strings.TrimPrefix(string(skill.Slash), "/")} {
				taken[strings.ToLower(name)] = true
			}
		}
		// The trailing separator makes WalkDir follow a symlinked root. Unreadable folders are skipped.
		_ = filepath.WalkDir(home.SkillPath()+string(filepath.Separator), func(path string, _ fs.DirEntry, _ error) error {
			taken[strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".md")] = true
			return nil
		})
		return taken, nil
	}
}
