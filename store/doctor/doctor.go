// Package doctor checks a home for what keeps its agent from working as it should, and makes the
// repairs that are safe and can be undone.
//
// What it says can go into a bug report. So every message is made of fixed words, numbers, ids and
// paths from the home; the errors and warnings of other packages, which quote files, are never passed on.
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
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/themes"
)

// maxListed is how many findings of one name are listed, beside those that can be repaired.
const maxListed = 25

// Doctor looks after one home.
type Doctor struct {
	Home     store.Home
	Sessions *sessions.DB
	Version  string         // cairn's, for the head of a report
	Commands store.Commands // what makes a next step reach Home
}

// finding is a check, with the way to make its repair if it has one.
type finding struct {
	store.Check
	remedy remedy
}

// exam is one check-up in progress.
type exam struct {
	Doctor
	memory   *memory.Store
	progress store.Progress
	findings []*finding
}

// Examine runs every check, and changes nothing. A check that cannot be made is a finding, so it
// fails only when ctx ends.
func (d Doctor) Examine(ctx context.Context, progress store.Progress) ([]store.Check, error) {
	e := d.examineFiles(ctx, progress)
	if d.Home.Exists() {
		secrets := d.Home.Secrets()
		e.checkStoredSecrets(ctx, secrets)
		e.checkTrashSecrets(ctx, secrets)
		e.checkSessions(ctx, secrets)
		e.checkJournal()
	}
	e.checkEngrams()
	e.checkHoncho()
	return e.checks(), ctx.Err()
}

// examineFiles runs the quick checks, among which are all that can lead to a repair.
func (d Doctor) examineFiles(ctx context.Context, progress store.Progress) *exam {
	e := &exam{Doctor: d, memory: memory.New(d.Home), progress: progress}
	if _, err := os.ReadDir(d.Home.Dir); errors.Is(err, fs.ErrNotExist) {
		e.pass("home.folder", "The home does not exist yet; the first write creates it")
		return e
	} else if err != nil {
		e.unreadable("home.folder", "The home", err)
	}
	progress.Report(0, 0, "memory and skills")
	e.checkMemory()
	e.checkConfig()
	e.checkSkills(ctx)
	e.checkModes()
	e.checkOwners()
	return e
}

// areas are the first parts of the checks' names, in the order of a report.
var areas = []string{"memory", "skills", "sessions", "secrets", "config", "engrams", "honcho", "home"}

func areaOf(c store.Check) string {
	area, _, _ := strings.Cut(c.Name, ".")
	return area
}

func (e *exam) checks() []store.Check {
	checks := []store.Check{}
	count, rest := map[string]int{}, map[string]int{}
	for _, f := range e.findings {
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
		checks[i].Hint = e.Commands.Rewrite(c.Hint)
	}
	slices.SortStableFunc(checks, func(a, b store.Check) int { return slices.Index(areas, areaOf(a)) - slices.Index(areas, areaOf(b)) })
	return checks
}

func (e *exam) add(name string, status store.Status, format string, args ...any) *finding {
	f := &finding{Check: store.Check{Name: name, Status: status, Message: themes.Line(fmt.Sprintf(format, args...))}}
	e.findings = append(e.findings, f)
	return f
}

func (e *exam) warn(name, format string, args ...any) *finding {
	return e.add(name, store.StatusWarn, format, args...)
}

func (e *exam) fail(name, format string, args ...any) *finding {
	return e.add(name, store.StatusFail, format, args...)
}

// pass records that all is well with name, unless something has been found.
func (e *exam) pass(name, format string, args ...any) {
	if !e.found(name) {
		e.add(name, store.StatusOK, format, args...)
	}
}

func (e *exam) found(name string) bool {
	return slices.ContainsFunc(e.findings, func(f *finding) bool { return f.Name == name })
}

func (e *exam) unreadable(name, what string, err error) {
	e.fail(name, "%s cannot be read: %s", what, cause(err)).next("check what kind of file it is, its size, its owner and its permissions")
}

func (f *finding) next(format string, args ...any) *finding {
	f.Hint = themes.Line(fmt.Sprintf(format, args...))
	return f
}

// offer gives a finding its repair. The description also identifies it, so no two may share one.
func (f *finding) offer(r remedy, format string, args ...any) {
	f.remedy, f.Repair = r, themes.Line(fmt.Sprintf(format, args...))
	f.Hint = "run `cairn doctor --fix`, or " + f.Hint
}

// cause says why something failed, without the path or the text that the error's own words may hold.
func cause(err error) string {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err.Error()
	}
	switch code := store.Explain(err).Code; code {
	case store.Damaged:
		return "it is damaged, or is not the right kind of file"
	case store.TooLong:
		return "it is too large"
	case store.Busy:
		return "another program is keeping it locked"
	case store.ReadOnly:
		return "permission denied"
	default:
		return strings.ReplaceAll(string(code), "_", " ")
	}
}

// argument spells a path or an id so that a shell takes it for one word.
func argument(s string) string { return store.ShellWord(s) }

func number(n int) string { return humanize.Comma(int64(n)) }
