package skills

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"

	"cairn/skills/scan"
	"cairn/store"
	"cairn/store/files"
	archive "cairn/store/profile"
	"cairn/store/sys/panics"
)

// Audit is the scan of several skills.
type Audit struct {
	Skills []Audited `json:"skills"`
}

// Audited is the scan of one skill.
type Audited struct {
	Name string `json:"name"`
	Dir  string `json:"dir"`
	scan.Report
}

// Audit scans every skill, hidden ones too. A folder that cannot be opened is a finding, so Audit
// fails only when ctx ends.
func (c *Catalog) Audit(ctx context.Context) (Audit, error) {
	list, err := c.List(true, ByName)
	if err != nil {
		return Audit{}, err
	}
	return audit(ctx, list.Skills)
}

// Audit scans one skill, as [Catalog.Audit] does.
func (s Skill) Audit(ctx context.Context) (Audit, error) { return audit(ctx, []Skill{s}) }

// Scan scans the skill's files, and fails if they cannot be opened.
func (s Skill) Scan(ctx context.Context) (scan.Report, error) {
	if !s.IsFile() {
		return scan.Dir(ctx, s.Dir())
	}
	data, err := store.ReadFile(s.file())
	return scan.Text(filepath.Base(s.Path), data), err
}

// AuditDir scans the skill in dir, or those below it. It fails with [store.NotFound] if there is none.
func AuditDir(ctx context.Context, dir string) (Audit, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return Audit{}, err
	}
	if !files.IsDir(abs) {
		return Audit{}, store.Errorf(store.NotFound, "%s is not a folder", dir).
			Hintf("name a skill's folder, or leave it out to audit the installed skills")
	}
	found, err := discover(ctx, root{dir: abs, tier: externalTier, origin: External}, store.Dialect{})
	if err != nil {
		return Audit{}, err
	}
	if len(found.skills) == 0 {
		return Audit{}, store.Errorf(store.NotFound, "there is no skill in %s", dir).Hintf("name a folder that holds a SKILL.md, or one above it")
	}
	if err := readAll(ctx, found.skills, store.Dialect{}); err != nil {
		return Audit{}, err
	}
	return audit(ctx, found.skills)
}

func audit(ctx context.Context, skills []Skill) (Audit, error) {
	audited := make([]Audited, len(skills))
	var group panics.Group
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, s := range skills {
		cores <- struct{}{}
		group.Go(func() {
			defer func() { <-cores }()
			report, err := s.Scan(ctx)
			if errors.Is(s.broken, errDangling) && err != nil { // there is nothing to scan, and nothing that can run
				report = scan.Report{Verdict: scan.Safe, Findings: []scan.Finding{
					{Rule: "not_scanned", Severity: scan.Note, File: ".", Reason: "the link leads nowhere"},
				}}
			} else if err != nil {
				report = scan.Report{Verdict: scan.Caution, Findings: []scan.Finding{
					{Rule: "not_scanned", Severity: scan.High, File: ".", Reason: err.Error()},
				}}
			}
			audited[i] = Audited{s.Name, s.Place(), report}
		})
	}
	group.Wait()
	return Audit{audited}, ctx.Err()
}

// AuditProfile is the [archive.Auditor] that scans the skills of an imported profile, and the other programs that the agent runs.
// A dangerous skill is disabled and not deleted, since the scan can be wrong.
func AuditProfile(ctx context.Context, home store.Home) ([]archive.Flagged, error) {
	all, err := disableDangerous(ctx, home)
	if err != nil {
		return nil, err
	}
	for _, folder := range []string{"hooks", "scripts", "plugins", "cron"} {
		if !files.IsDir(home.Path(folder)) {
			continue
		}
		report, err := scan.Dir(ctx, home.Path(folder))
		if err != nil {
			return nil, err
		}
		if report.Verdict != scan.Safe {
			all = append(all, archive.Flagged{Path: folder, Verdict: report.Verdict, Reason: worstFinding(report)})
		}
	}
	return all, nil
}

// disableDangerous returns the skills that are not rated safe, and disables the dangerous ones.
func disableDangerous(ctx context.Context, home store.Home) (all []archive.Flagged, err error) {
	catalog, err := Load(ctx, home, Options{})
	if err != nil {
		return nil, err
	}
	audit, err := catalog.Audit(ctx)
	if err != nil {
		return nil, err
	}
	for _, skill := range audit.Skills {
		name, within := files.Rel(home.Dir, skill.Dir)
		if !within || skill.Verdict == scan.Safe {
			continue
		}
		flagged := archive.Flagged{Path: filepath.ToSlash(name), Verdict: skill.Verdict, Reason: worstFinding(skill.Report)}
		flagged.Hint = "see `cairn skills audit` in the profile"
		if skill.Verdict == scan.Dangerous {
			if _, err := Curate(ctx, home, Disable, skill.Name); err != nil {
				flagged.Hint = "it could not be disabled, so delete it before you start the agent: " + store.Explain(err).Message
			} else {
				flagged.Disabled, flagged.Hint = true, "it is disabled until you run `cairn skills enable` on it"
			}
		}
		all = append(all, flagged)
	}
	return all, nil
}

func worstFinding(report scan.Report) string {
	return report.Findings[0].File + ": " + report.Findings[0].Reason
}
