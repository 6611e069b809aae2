package hub

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/skills"
	"cairn/skills/scan"
	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/sys/lazy"
)

// Inspection is a skill that has been fetched and scanned. [Hub.Install] installs these very bytes.
type Inspection struct {
	Origin
	Description string    `json:"description"`
	Content     string    `json:"content"` // of SKILL.md
	Files       []string  `json:"files"`
	Verdict     string    `json:"verdict"`
	Findings    []Finding `json:"findings"`
	Refusal     string    `json:"refusal"`  // why an install would end in quarantine, if it would
	Obstacle    string    `json:"obstacle"` // the conflict that would prevent an install, if any
	Warnings    []string  `json:"warnings,omitempty"`

	tree     tree
	upstream version
	flags    []scan.Finding // the source's own warnings
	names    []string       // the lookup names of the skill and of any nested in it
}

// version identifies a skill's files as its source gave them.
type version struct {
	Hash string `json:"content_hash"`
	Sums sums   `json:"file_hashes"`
}

// Finding is something that the scan found, with the lines around it.
type Finding struct {
	scan.Finding
	Around []Line `json:"around"`
}

// Line is a numbered line of a file, shortened and with its secrets masked.
type Line struct {
	Number int    `json:"line"`
	Text   string `json:"text"`
}

// Placement overrides where a skill asks to be installed. Its zero value overrides nothing.
type Placement struct {
	Name     string // of its folder
	Category string
}

// Inspect fetches the skill that id names and scans every file. It installs nothing. The errors
// are those of the source, Blocked for an unsafe path, and BadArguments for an unusable name.
func (h *Hub) Inspect(ctx context.Context, id string, place Placement, progress store.Progress) (*Inspection, error) {
	in, err := h.fetch(ctx, id, progress)
	if err != nil {
		return nil, err
	}
	category := cmp.Or(strings.TrimRight(place.Category, "/"), path.Dir(in.Path))
	if skills.OwnRules(h.home) { // such an agent has no categories, and may not look inside one
		category = "."
	}
	in.Name = cmp.Or(place.Name, in.Name)
	if err := checkPlacement(category, in.Name); err != nil {
		return nil, err
	}
	in.Path = path.Join(category, in.Name)
	progress.Report(0, 0, "scanning "+in.Name)
	if err := in.scan(ctx, h.home); err != nil {
		return nil, err
	}
	catalog, err := skills.All(ctx, h.home)
	if err != nil {
		return nil, err
	}
	if !skills.OwnRules(h.home) {
		in.warnOfNameClashes(catalog)
		in.warnOfHermesUpdate()
	} else if place.Category != "" {
		in.Warnings = append(in.Warnings, h.home.Agent.Name()+" has no categories, so the skill goes directly in "+h.home.SkillPath())
	}
	if err := h.checkConflicts(in, catalog); err != nil {
		in.Obstacle = err.Error()
	}
	return in, nil
}

// fetch downloads a skill without scanning it.
func (h *Hub) fetch(ctx context.Context, id string, progress store.Progress) (*Inspection, error) {
	b, err := h.sources.Fetch(ctx, id, progress)
	if err != nil {
		return nil, err
	}
	files, err := newTree(b.Files)
	if err != nil {
		return nil, err
	}
	origin := Origin{
		Name: b.Name, Path: path.Join(b.Category, path.Base(b.Name)), Source: b.Source,
		Identifier: b.Identifier, Trust: b.Trust, Revision: b.Revision, URL: b.URL,
	}
	in := &Inspection{Origin: origin, tree: files, upstream: version{files.hash(), files.sums()}}
	if b.Flag != nil {
		in.flags = []scan.Finding{{Rule: flagRule, Severity: scan.High, File: skillFile, Reason: b.Flag.Reason}}
		if b.Flag.Malicious {
			in.flags[0].Severity = scan.Critical
		}
	}
	return in, nil
}

// flagRule marks a finding that comes from the source, and not from the scan.
const flagRule = "flagged_by_source"

// NeedsConsent reports whether the verdict is caution and the source official or trusted. The user is then asked, and
// a yes means force for [Hub.Install]; any other refused skill goes to quarantine.
func (in *Inspection) NeedsConsent() bool {
	return in.Verdict == scan.Caution && (in.Trust == "builtin" || in.Trust == "trusted")
}

var folderName = lazy.Regexp(`^[\pL\pN][\pL\pN._-]*$`)

// checkPlacement refuses names that are not plain folder names. Hermes would read a folder x.md as a skill x.
func checkPlacement(category, name string) error {
	parts := []string{name}
	if category != "." {
		parts = append(parts, strings.Split(category, "/")...)
	}
	for _, part := range parts {
		if !folderName().MatchString(part) || utf8.RuneCountInString(part) > 64 ||
			slices.Contains([]string{".md", ".json", "."}, path.Ext(part)) {
			return store.Errorf(store.BadArguments, "%q cannot name a skill or a category", part).
				Hintf("give --name or --category up to 64 letters, digits, - and _")
		}
	}
	return nil
}

// scan writes the skill to a temporary home, to load and scan it as it will be once installed.
func (in *Inspection) scan(ctx context.Context, home store.Home) error {
	dir, discard, err := files.MkdirTemp("", "inspect")
	if err != nil {
		return err
	}
	defer discard()
	trial := store.Home{Dir: dir}
	if skills.OwnRules(home) {
		trial = store.Home{Dir: filepath.Join(dir, "home"), Agent: home.Agent, Sealed: true}
	}
	if err := in.tree.write(trial.SkillPath(in.Path)); err != nil {
		return err
	}
	if err := in.describe(ctx, trial); err != nil {
		return err
	}
	report, err := scan.Dir(ctx, trial.SkillPath(in.Path))
	if err != nil {
		return err
	}
	for _, flag := range in.flags {
		switch {
		case flag.Severity == scan.Critical:
			report.Verdict, report.Findings = scan.Dangerous, slices.Insert(report.Findings, 0, flag)
		case report.Verdict == scan.Dangerous:
			report.Findings = append(report.Findings, flag)
		default:
			report.Verdict, report.Findings = scan.Caution, slices.Insert(report.Findings, 0, flag)
		}
	}
	in.Verdict, in.Findings = report.Verdict, []Finding{}
	for _, f := range report.Findings {
		in.Findings = append(in.Findings, Finding{f, linesAround(f)})
	}
	if in.Verdict != scan.Safe {
		worst := in.Findings[0]
		in.Refusal = fmt.Sprintf("the scan's verdict is %s: %s (%s)", in.Verdict, worst.Reason, worst.Place())
	}
	return nil
}

func (in *Inspection) describe(ctx context.Context, scratch store.Home) error {
	found, err := skills.All(ctx, scratch)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(found, func(s skills.Skill) bool { return s.Path == path.Join(in.Path, skillFile) })
	if i < 0 {
		return store.Errorf(store.BadArguments, "the agent would find no %s in skills/%s", skillFile, in.Path).
			Hintf("check that the skill has one, or choose another --name or --category")
	}
	in.Description, in.Warnings = found[i].Description, found[i].Warnings.Messages()
	if found[i].HiddenCause == agent.CauseBroken {
		in.Warnings = append(in.Warnings, "it will not be listed ("+string(found[i].Hidden)+")")
	}
	in.Content, in.Files = store.Decode(in.tree[skillFile].data).Text, in.tree.paths()
	for _, s := range found {
		in.names = append(in.names, namesOf(s)...)
	}
	return nil
}

// Place gives the file and, if the finding is on one, the line.
func (f Finding) Place() string {
	if f.Line == 0 {
		return f.File
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

func linesAround(f scan.Finding) []Line {
	around := []Line{}
	for i, text := range []string{f.Before, f.Excerpt, f.After} {
		if f.Line > 0 && text != "" {
			around = append(around, Line{f.Line - 1 + i, text})
		}
	}
	return around
}
