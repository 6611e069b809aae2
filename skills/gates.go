package skills

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"cairn/skills/scan"
	"cairn/store"
	"cairn/store/files"
)

// applyGates hides the skills that today's Hermes keeps back for their apps, their surfaces or their content.
func applyGates(ctx context.Context, home store.Home, skills []Skill) {
	surface, apps := strings.ToLower(surfaceOf(home.Env())), declaredApps(home)
	isSurface := func(name string) bool { return strings.ToLower(name) == surface }
	for i := range skills {
		s := &skills[i]
		if at := slices.IndexFunc(s.seen.apps, func(app string) bool { return !apps[app] }); at >= 0 {
			s.hide("needs "+s.seen.apps[at], "no plug-in declares that app")
			s.seen.absent, s.noCommand = true, true
		}
		if len(s.seen.surfaces) > 0 && !slices.ContainsFunc(s.seen.surfaces, isSurface) {
			s.hide(strings.Join(s.seen.surfaces, ", ")+" only", "its session_platforms leave out "+surface)
			s.seen.absent = true
		}
		if s.tier == projectTier && s.broken == nil {
			if report, err := scan.Dir(ctx, s.Dir()); err != nil || report.Verdict == scan.Dangerous {
				s.withhold("quarantined", "a project's skill is not loaded if the scan finds it dangerous")
			}
		}
	}
}

// declaredApps returns the names that requires_apps can give: the servers for which an installed plug-in declares an app.
// Hermes also looks for the app itself, and cairn assumes that it is there.
func declaredApps(home store.Home) map[string]bool {
	apps := map[string]bool{}
	for _, file := range files.Glob(home.Dir, "plugins/*/plugin.json") {
		var manifest struct {
			Extensions map[string]struct{ Servers map[string]struct{ App any } }
		}
		text, _ := store.ReadText(home.Path(file))
		_ = json.Unmarshal([]byte(text.Text), &manifest) // a damaged manifest declares nothing
		for name, server := range manifest.Extensions["com.nousresearch.hermes"].Servers {
			apps[name] = apps[name] || server.App != nil
		}
	}
	return apps
}
