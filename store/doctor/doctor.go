// Package doctor checks a home for faults that affect its agent, and makes the
// repairs that are safe and can be undone.
// Agents and skills add checks of their own, through package checkup.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/transcript"
)

// maxListed is how many findings of one name are listed, beside those that can be repaired.
const maxListed = 25

// Doctor checks and repairs one home.
type Doctor struct {
	Home     store.Home
	Memory   *memory.Store
	Sessions *sessions.DB
	Commands store.Commands // how the commands in hints must begin to reach Home

	KeepTranscripts bool // offer the one repair that keeps transcripts, in place of the others

	// These come from packages that store may not import.
	CheckSkills func(context.Context, *checkup.Report)
	IsTheme     func(name string) bool
	Sanitize    func(text string) string // makes text safe to print on one line
}

// run is the state of one call of [Doctor.Examine].
type run struct {
	*checkup.Report
	mem      *memory.Store
	sessions *sessions.DB
	progress store.Progress
}

// Examine runs every check, and changes nothing. A check that cannot be made is a finding, so it
// fails only when ctx ends.
func (d Doctor) Examine(ctx context.Context, progress store.Progress) ([]store.Check, error) {
	r := d.checkFiles(ctx, progress)
	if d.Home.Exists() {
		secrets := d.Home.Secrets()
		r.checkStoredSecrets(ctx, secrets)
		if parser, ok := d.Home.Agent.(transcript.Agent); ok {
			r.checkTranscripts(ctx, parser, secrets)
		} else {
			r.checkTrashSecrets(ctx, secrets)
			r.checkSessions(ctx, secrets)
		}
		r.checkJournal()
	}
	r.checkEngrams()
	r.checkHoncho()
	return d.results(r.Findings), ctx.Err()
}

// checkFiles runs the quick checks, which include all those that can offer a repair.
func (d Doctor) checkFiles(ctx context.Context, progress store.Progress) *run {
	r := &run{Report: &checkup.Report{Home: d.Home}, mem: d.Memory, sessions: d.Sessions, progress: progress}
	if _, err := os.ReadDir(d.Home.Dir); errors.Is(err, fs.ErrNotExist) {
		r.Pass("home.folder", "The home does not exist yet; the first write creates it")
		return r
	} else if err != nil {
		r.Unreadable("home.folder", "The home", err)
	}
	progress.Report(0, 0, "memory and skills")
	r.checkMemory()
	d.checkSettings(r.Report)
	d.CheckSkills(ctx, r.Report)
	r.checkModes()
	r.checkOwners()
	for _, f := range r.Findings {
		f.Repair = d.Sanitize(f.Repair) // Fix compares it with the text that was shown
		if f.Fix.KeepsTranscripts != d.KeepTranscripts {
			f.Repair = ""
		}
	}
	return r
}

// checkSettings checks cairn's own configuration.
func (d Doctor) checkSettings(r *checkup.Report) {
	const name, file = "config.cairn", "cairn/config.yaml"
	if r.ReadYAML(name, file) == nil {
		return
	}
	settings := d.Home.Settings()
	if len(settings.Warnings()) > 0 {
		r.Warn(name, "%s states a format that this cairn does not know", file).Hintf("upgrade cairn, or remove the key format")
	}
	if !d.IsTheme(strings.ToLower(settings.String("theme", "auto"))) {
		r.Warn(name, "theme in %s is not one of cairn's", file).Hintf("write auto, dark, light or mono")
	}
	r.Pass(name, "No mistakes in %s", file)
}

// areas are the first parts of the checks' names, in the order of a report.
var areas = []string{"memory", "skills", "sessions", "secrets", "config", "engrams", "honcho", "home"}

// results sorts findings by area, shortens long runs of warnings, and makes their text safe to print.
func (d Doctor) results(findings []*checkup.Finding) []store.Check {
	checks := []store.Check{}
	count, rest := map[string]int{}, map[string]int{} // rest is the index of the check that counts those not listed
	for _, f := range findings {
		if f.Repair != "" || f.Status != store.StatusWarn {
			checks = append(checks, f.Check)
			continue
		}
		switch count[f.Name]++; {
		case count[f.Name] <= maxListed:
			checks = append(checks, f.Check)
		case count[f.Name] == maxListed+1:
			rest[f.Name] = len(checks)
			checks = append(checks, store.Check{Name: f.Name, Status: f.Status, Hint: "mend those above, then run `cairn doctor` again"})
		}
	}
	for name, i := range rest {
		checks[i].Message = fmt.Sprintf("And %s more of this kind", number(count[name]-maxListed))
	}
	for i, c := range checks {
		checks[i].Message, checks[i].Hint = d.Sanitize(c.Message), d.Commands.Rewrite(d.Sanitize(c.Hint))
	}
	slices.SortStableFunc(checks, func(a, b store.Check) int { return slices.Index(areas, a.Area()) - slices.Index(areas, b.Area()) })
	return checks
}

func number(n int) string { return humanize.Comma(int64(n)) }
