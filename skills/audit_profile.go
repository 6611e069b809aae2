package skills

import (
	"context"
	"path/filepath"

	"cairn/skills/scan"
	"cairn/store"
	archive "cairn/store/profile"
)

// AuditProfile is the [archive.Auditor] that scans the skills of an imported profile, and the other programs that the agent runs.
// A dangerous skill is disabled and not deleted, since the scan can be wrong.
func AuditProfile(ctx context.Context, home store.Home) ([]archive.Flagged, error) {
	all, err := disableDangerous(ctx, home)
	if err != nil {
		return nil, err
	}
	for _, folder := range []string{"hooks", "scripts", "plugins", "cron"} {
		if !isFolder(home.Path(folder)) {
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
		name, err := filepath.Rel(home.Dir, skill.Dir)
		if err != nil || !filepath.IsLocal(name) || skill.Verdict == scan.Safe {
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
