package skills

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"cairn/store"
	"cairn/store/agent"
)

// Repair is an edit of SKILL.md after which the agent reads a skill as its author meant it.
type Repair struct {
	Revision
	Steps []string // what it does, in words; none if nothing can be fixed without the author
	Diff  string   // unified; empty if only the encoding or the file's name changes

	fixed string
}

// target returns the name that the file must have.
func (r Repair) target() string {
	if r.Skill.IsFile() {
		return r.File
	}
	return skillFile
}

// PlanFix works out the [Repair] of a skill, and writes nothing.
func (w Writer) PlanFix(ctx context.Context, name string) (Repair, error) {
	revision, err := w.Revise(ctx, name, "")
	if err != nil {
		return Repair{}, err
	}
	r := Repair{Revision: revision}
	if r.File != r.target() {
		r.Steps = append(r.Steps, "rename "+r.File+" to "+skillFile)
	}
	if e := store.Decode(r.data).Encoding; e == store.UTF8BOM || e == store.UTF16 {
		r.Steps = append(r.Steps, "save it as UTF-8, with no byte-order mark")
	}
	fixed, steps := fixManifest(r.Text, r.Skill)
	r.Steps, r.fixed, r.Diff = append(r.Steps, steps...), fixed, udiff.Unified(r.File, r.target(), r.Text, fixed)
	return r, nil
}

// Fix makes a repair. Since that adds nothing to what the skill says, it is not scanned, and faults
// that need the author remain as warnings.
func (w Writer) Fix(ctx context.Context, r Repair) (Written, error) {
	s := r.Skill
	done := Written{Skill: s, Message: s.Name + " has nothing that cairn can fix"}
	if len(r.Steps) == 0 {
		done.Warnings = s.Warnings.Messages()
		return done, nil
	}
	done.Message, done.Changed, done.Diff = "Fixed "+s.Name, true, r.Diff
	err := w.update(ctx, s, func(tx *store.Tx) error {
		tx.Summary = done.Message
		now, err := tx.Read(s.txPath(tx, r.File))
		if err != nil || now == nil || !sameContent(now, r.data) {
			return cmp.Or(err, conflictError(s, r.File))
		}
		if r.File == r.target() {
			return tx.Write(s.txPath(tx, r.File), withLineEnds(now, r.fixed))
		}
		if other, err := tx.Read(s.txPath(tx, skillFile)); err != nil || other != nil {
			return store.Errorf(store.Unsupported, "this file system does not tell %s from %s", r.File, skillFile).Hintf("rename the file yourself")
		}
		return cmp.Or(tx.Write(s.txPath(tx, skillFile), withLineEnds(now, r.fixed)), tx.Write(s.txPath(tx, path.Base(s.Path)), nil))
	})
	return w.report(ctx, done, err)
}

// fixManifest edits only the lines that are at fault, so comments and layout stay.
func fixManifest(text string, s Skill) (fixed string, steps []string) {
	doc := parse(text)
	if doc.header == "" && openingFence().MatchString(text) && doc.body == text {
		return text, nil // only the author knows where unclosed front matter ends
	}
	header, steps := fixHeader(doc.header, s)
	_, found := hermesFields(store.Text{Text: text, Encoding: store.UTF8}, doc)
	if (found || s.loaded != nil && doc.body == text) && len(steps) == 0 {
		return text, nil
	}
	if doc.body == text {
		return "---\n" + header + "---\n\n" + text, steps
	}
	if !found {
		steps = append(steps, "put the front matter between two lines of ---, at the very top")
	}
	rest := text[len(openingFence().FindString(text))+len(doc.header):]
	_, body, _ := strings.Cut(rest, "\n")
	return "---\n" + header + "---\n" + body, steps
}

// fixHeader applies one fix at a time, and keeps it only if the result is valid YAML with the same meaning.
func fixHeader(header string, s Skill) (fixed string, steps []string) {
	if _, err := parseYAML(header); err != nil {
		valid := fixSyntax(header)
		if _, err := parseYAML(valid); err != nil {
			return header, nil
		}
		header, steps = valid, append(steps, "make the front matter valid YAML")
	}
	fixes := headerFixes
	if s.loaded != nil { // the others mend fields that only Hermes reads
		if fixes = nil; s.HiddenCause == agent.CauseBroken {
			fixes = append(fixes, addMissingField)
		}
	}
	for _, mend := range fixes {
		for range strings.Count(header, "\n") + len(conditionKeys) { // more than any fix needs
			fields, _ := parseYAML(header)
			next, step := mend(headerText{header, fields}, s)
			mended, err := parseYAML(next)
			if step == "" || next == header || err != nil || !sameConditions(intendedProfile(fields, ""), intendedProfile(mended, "")) {
				break
			}
			header, steps = next, append(steps, step)
		}
	}
	return header, slices.Compact(steps)
}

func sameConditions(a, b profile) bool {
	return slices.Equal(a.platforms, b.platforms) && slices.Equal(a.environments, b.environments) &&
		!slices.ContainsFunc(conditionKeys, func(key string) bool { return !slices.Equal(a.conditions[key], b.conditions[key]) })
}

// fixSyntax rewrites each field that is not YAML in the way that [recoverField] reads it.
func fixSyntax(header string) string {
	header = documentEnd().ReplaceAllString(header, "")
	for _, block := range fieldBlocks(header) {
		if _, err := parseYAML(block); err == nil {
			continue
		}
		mended := strings.ReplaceAll(block, "\t", "  ")
		key, rest, _ := strings.Cut(mended, ":")
		if strings.HasPrefix(strings.TrimLeft(rest, " "), "\n") {
			mended = quoteBadValues(mended)
		}
		if _, err := parseYAML(mended); err != nil {
			if key == "metadata" {
				continue // as prose it would lose its structure
			}
			mended = key + ": " + yamlScalar(recoverField(block).at(strings.Trim(key, `"' `)).text()) + "\n"
		}
		header = strings.Replace(header, block, mended, 1)
	}
	return header
}
