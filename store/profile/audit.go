package profile

import (
	"cmp"
	"context"
	"strings"

	"cairn/store"
	"cairn/store/guard"
)

// instructions lists the files that an agent reads into its prompt.
const instructions = "SOUL.md AGENTS.md CLAUDE.md system_prompt.md .cursorrules memories/MEMORY.md memories/USER.md " +
	"workspaces/global/MEMORY.md workspaces/global/USER.md workspaces/global/IDENTITY.md"

// Flagged is a part of an imported profile that the audit does not find safe.
type Flagged struct {
	Path     string `json:"path"`    // slash-separated, from the profile
	Verdict  string `json:"verdict"` // caution or dangerous
	Reason   string `json:"reason"`  // of the worst finding
	Disabled bool   `json:"disabled"`
	Hint     string `json:"-"` // the next step, if it is more than to read the file
}

// Auditor scans the skills and other programs of an unpacked profile, before the agent can start in it.
type Auditor func(context.Context, store.Home) ([]Flagged, error)

// audit flags the unsafe programs and instructions of an unpacked profile, with a warning for each.
func (done *Imported) audit(ctx context.Context, home store.Home, auditPrograms Auditor) error {
	programs, err := auditPrograms(ctx, home)
	if err != nil {
		return err
	}
	done.Flagged = append(done.Flagged, programs...)
	for name := range strings.FieldsSeq(instructions) {
		text, _ := store.ReadText(home.Path(name)) // most are absent
		for _, finding := range guard.Scan(guard.Redact(text.Text)).Findings {
			if finding.Class != "secret" {
				done.Flagged = append(done.Flagged, Flagged{Path: name, Verdict: "caution", Reason: finding.Reason})
				break
			}
		}
	}
	for _, f := range done.Flagged {
		hint := cmp.Or(f.Hint, "read it before you start the agent")
		done.Warnings = append(done.Warnings, f.Path+" is rated "+f.Verdict+" ("+f.Reason+"); "+hint)
	}
	return ctx.Err()
}
