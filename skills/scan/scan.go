// Package scan checks a skill for what would harm the person who installs it: secrets that leave,
// code that runs unread, damage, back doors, and text that is hidden or turns the model against them.
//
// It reads every file, whatever its name, encoding or ignore file, and executes nothing.
// A safe verdict means that no rule objected; it is not a proof.
package scan

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
)

// The verdicts. The worst finding decides.
const (
	Safe      = "safe"      // nothing, or only notes
	Caution   = "caution"   // a High finding
	Dangerous = "dangerous" // a Critical finding
)

// The severities of a finding.
const (
	Note     = "note"     // usual in an honest skill, and worth knowing
	High     = "high"     // a person should look first
	Critical = "critical" // an honest skill has no need of it
)

const (
	maxFile    = 8 << 20 // bytes read of one file
	maxRepeats = 20      // findings of one rule and severity in one file
)

// Report is the outcome of a scan.
type Report struct {
	Verdict  string    `json:"verdict"`
	Findings []Finding `json:"findings"` // the worst first, then by file and line
}

// Finding is one thing that a rule noticed.
type Finding struct {
	Rule     string `json:"rule"`
	Severity string `json:"severity"`
	File     string `json:"file"`    // below the skill's folder, with forward slashes
	Line     int    `json:"line"`    // from 1; 0 when it is about the whole file
	Excerpt  string `json:"excerpt"` // one short line, with secrets masked and invisible characters spelt out
	Reason   string `json:"reason"`
	Before   string `json:"-"` // the line above, in the form of Excerpt
	After    string `json:"-"` // the line below
}

// Text scans content as the file of that name.
func Text(file string, content []byte) Report {
	return report(scanFile(file, content, ""))
}

// Dir scans everything in a skill's folder. No link is followed, except dir itself. What cannot be
// read is a finding; Dir fails only if dir cannot be opened or ctx ends.
func Dir(ctx context.Context, dir string) (Report, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Report{}, store.Explain(err)
	}
	defer root.Close()
	manifest, _ := read(root, "SKILL.md") // the walk reports a failure
	about := store.Decode(manifest).Text
	var findings []Finding
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			findings = append(findings, unreadFinding(name, "It could not be read."))
		case entry.Type()&fs.ModeSymlink != 0:
			findings = append(findings, checkLink(root, name)...)
		case !entry.IsDir():
			if content, err := read(root, name); err != nil {
				findings = append(findings, unreadFinding(name, "It is not a file that can be read."))
			} else {
				findings = append(findings, scanFile(name, content, about)...)
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return Report{}, err
	}
	return report(findings), nil
}

// read returns a regular file, cut one byte past maxFile. A pipe would block, so it is not opened.
func read(root *os.Root, name string) ([]byte, error) {
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, fs.ErrInvalid)
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFile+1))
}

func unreadFinding(name, why string) Finding {
	return Finding{Rule: "not_scanned", Severity: High, File: name, Reason: why + " Part of the skill is unchecked."}
}

// checkLink relies on root, which refuses a path that leaves it through any chain of links.
func checkLink(root *os.Root, name string) []Finding {
	target, _ := root.Readlink(name) // without it, the link is judged by Stat alone
	_, err := root.Stat(name)
	if err == nil || os.IsNotExist(err) && filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
		return nil
	}
	return []Finding{{
		Rule: "link_outside", Severity: Critical, File: name, Excerpt: excerpt("→ "+target, 0),
		Reason: "A link that does not stay inside the skill's folder.",
	}}
}

// scanFile checks one file. about is the skill's SKILL.md, which says whose services it uses.
func scanFile(name string, content []byte, about string) []Finding {
	f := &file{name: name, counts: map[[2]string]int{}}
	if len(content) > maxFile {
		content = content[:maxFile]
		f.findings = append(f.findings, unreadFinding(name, "Only its first 8 MiB were read."))
	}
	text := store.Decode(content).Text
	f.lines = strings.Split(text, "\n")
	for i, line := range f.lines {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			f.fences = append(f.fences, i)
		}
	}
	f.testData = isTestData(name, about)
	f.subject = &subject{text: cmp.Or(about, text)}
	if strings.ContainsRune(text, 0) {
		f.checkBinary(content)
	} else {
		f.checkInvisible()
		f.checkComments(text)
	}
	for s := range f.statements() {
		f.check(s)
	}
	return f.findings
}

func report(findings []Finding) Report {
	order := []string{Critical, High, Note}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(slices.Index(order, a.Severity)-slices.Index(order, b.Severity), cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
	if len(findings) == 0 {
		return Report{Safe, []Finding{}}
	}
	return Report{map[string]string{Critical: Dangerous, High: Caution, Note: Safe}[findings[0].Severity], findings}
}
