package profile

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"cairn/skills"
	"cairn/skills/scan"
	"cairn/store"
	"cairn/store/guard"
)

// What the agent runs, besides skills, and what it reads as instructions.
const (
	programs     = "hooks scripts plugins cron"
	instructions = "SOUL.md AGENTS.md CLAUDE.md system_prompt.md .cursorrules memories/MEMORY.md memories/USER.md " +
		store.SeroWorkspace + "/MEMORY.md " + store.SeroWorkspace + "/USER.md " + store.SeroWorkspace + "/IDENTITY.md"
)

// Flagged is a part of an imported profile that the audit does not find safe.
type Flagged struct {
	Path     string `json:"path"`    // slash-separated, from the profile
	Verdict  string `json:"verdict"` // caution or dangerous
	Reason   string `json:"reason"`  // of the worst finding
	Disabled bool   `json:"disabled"`
}

// audit scans an unpacked profile before the agent can start in it. A dangerous skill is disabled, not
// dropped, since the scan can be wrong about a person's own work.
func (done *Imported) audit(ctx context.Context, home store.Home) error {
	if err := done.auditSkills(ctx, home); err != nil {
		return err
	}
	for folder := range strings.FieldsSeq(programs) {
		if info, err := os.Stat(home.Path(folder)); err != nil || !info.IsDir() {
			continue
		}
		report, err := scan.Dir(ctx, home.Path(folder))
		if err != nil {
			return err
		}
		if report.Verdict != scan.Safe {
			done.flag(Flagged{Path: folder, Verdict: report.Verdict, Reason: worst(report)}, "read it before you start the agent")
		}
	}
	for name := range strings.FieldsSeq(instructions) {
		text, _ := store.ReadText(home.Path(name)) // most are absent
		for _, finding := range guard.Scan(guard.Redact(text.Text)).Findings {
			if finding.Class != "secret" {
				done.flag(Flagged{Path: name, Verdict: scan.Caution, Reason: finding.Reason}, "read it before you start the agent")
				break
			}
		}
	}
	return ctx.Err()
}

func (done *Imported) auditSkills(ctx context.Context, home store.Home) error {
	catalog, err := skills.Load(ctx, home, skills.Options{})
	if err != nil {
		return err
	}
	audit, err := catalog.Audit(ctx)
	if err != nil {
		return err
	}
	for _, skill := range audit.Skills {
		name, err := filepath.Rel(home.Dir, skill.Dir)
		if err != nil || !filepath.IsLocal(name) || skill.Verdict == scan.Safe {
			continue
		}
		flagged := Flagged{Path: filepath.ToSlash(name), Verdict: skill.Verdict, Reason: worst(skill.Report)}
		next := "see `cairn skills audit` in the profile"
		if skill.Verdict == scan.Dangerous {
			if _, err := skills.Curate(ctx, home, skills.Disable, skill.Name); err != nil {
				next = "it could not be disabled, so delete it before you start the agent: " + store.Explain(err).Message
			} else {
				flagged.Disabled, next = true, "it is disabled until you run `cairn skills enable` on it"
			}
		}
		done.flag(flagged, next)
	}
	return nil
}

func worst(report scan.Report) string {
	return report.Findings[0].File + ": " + report.Findings[0].Reason
}

func (done *Imported) flag(f Flagged, next string) {
	done.Flagged = append(done.Flagged, f)
	done.Warnings = append(done.Warnings, f.Path+" is rated "+f.Verdict+" ("+f.Reason+"); "+next)
}
