package skills

import (
	"context"
	"path/filepath"
	"runtime"

	"cairn/skills/scan"
	"cairn/store"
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

// AuditDir scans the skill in dir, or those below it. It fails with [store.NotFound] if there is none.
func AuditDir(ctx context.Context, dir string) (Audit, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return Audit{}, err
	}
	if !isFolder(root) {
		return Audit{}, store.Errorf(store.NotFound, "%s is not a folder", dir).
			Hintf("name a skill's folder, or leave it out to audit the installed skills")
	}
	found, err := discover(ctx, root, External)
	if err != nil {
		return Audit{}, err
	}
	if len(found.skills) == 0 {
		return Audit{}, store.Errorf(store.NotFound, "there is no skill in %s", dir).Hintf("name a folder that holds a SKILL.md, or one above it")
	}
	if err := readAll(ctx, found.skills); err != nil {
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
			report, err := scan.Dir(ctx, s.Dir())
			if err != nil {
				report = scan.Report{Verdict: scan.Caution, Findings: []scan.Finding{
					{Rule: "not_scanned", Severity: scan.High, File: ".", Reason: err.Error()},
				}}
			}
			audited[i] = Audited{s.Name, s.Dir(), report}
		})
	}
	group.Wait()
	return Audit{audited}, ctx.Err()
}
