package skills_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"cairn/skills"
	"cairn/store/storetest"
)

func readSkill(t *testing.T, content string) skills.Skill {
	t.Helper()
	return find(t, load(t, storetest.MarkOld(t, newHome(t, map[string]string{"skills/folder/SKILL.md": content}))), "folder")
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "---\nname: mac-notes\ndescription: Café notes.\nplatforms: [macos]\n---\nSteps.\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for content, warning := range map[string]string{
		clean:                                  "",
		crlf:                                   "",
		"\ufeff" + crlf:                        "sees only the folder name and offers the skill on every platform",
		utf16:                                  "not UTF-8",
		"\n\n" + clean:                         "very first line",
		clean + "\xe9":                         "not UTF-8 (byte 0xE9",
		strings.ReplaceAll(clean, "\n", " \n"): "",
	} {
		s := readSkill(t, content)
		if s.Name != "mac-notes" || s.Description != "Café notes." || !strings.HasPrefix(string(s.Hidden), "macos only") {
			t.Errorf("%q reads as %+v", content, s)
		}
		if !mentions(s.Warnings, warning) || warning == "" && len(s.Warnings) > 0 {
			t.Errorf("%q warns %q, want %q", content, s.Warnings, warning)
		}
	}
}

func TestFrontMatterIsReadAsMeantWithAWarning(t *testing.T) {
	for _, c := range []struct {
		header, name, description, warning string
		tags                               []string
	}{
		{header: "name: a\ndescription: Use when: asked\nplatforms: [linux]", name: "a", description: "Use when: asked", warning: "may hide"},
		{header: "name: a\ndescription: x: y\nenv:\n  - p: q\n    name: KEY", name: "a", description: "x: y", warning: `calls the skill "KEY"`},
		{header: "name: a\ndescription: One: two\n  three", name: "a", description: "One: two three", warning: "the field description is"},
		{header: "name: a\ndescription: One\ntwo", name: "a", description: "One two", warning: "not valid YAML"},
		{header: "name: a\ndescription: 'It's here'", name: "a", description: "It's here", warning: "not valid YAML"},
		{header: "name: a\ndescription: `x` runs", name: "a", description: "`x` runs", warning: "not valid YAML"},
		{header: "name:a\ndescription: d", name: "a", description: "d", warning: "not valid YAML"},
		{header: "description: d\nmetadata:\n\thermes:\n\t\tnote: a: b\n\t\ttags: [x, y]", name: "folder", description: "d", tags: []string{"x", "y"}, warning: "not valid YAML"},
		{header: "name: a\nname: b\ndescription: d", name: "b", description: "d", warning: "more than once"},
		{header: "name: 1.10\ndescription: d", name: "1.10", description: "d", warning: "as text"},
		{header: "name: no\ndescription: d", name: "no", description: "d", warning: "as text"},
		{header: "name: a\ntags: x, y", name: "a", description: "First line.", tags: []string{"x", "y"}, warning: "no description"},
		{header: "name: a\ndescription: Fix bug #12 fast", name: "a", description: "Fix bug", warning: `"#12 fast"`},
		{header: "name: a\ndescription: d\nplatforms: macos, linux", name: "a", description: "d", warning: "platforms: [macos, linux]"},
		{header: "name: a\ndescription: d\nrequires_tools: [patch]", name: "a", description: "d", warning: "top level"},
		{header: "name: a\ndescription: d\nmetadata: {hermes: {requires_tools: patch}}", name: "a", description: "d", warning: "letter by letter"},
		{header: "name: a\ndescription: d\nmetadata: {made: 2026-01-02}", name: "a", description: "d", warning: "2026-01-02"},
		{header: "name: a\ndescription: " + strings.Repeat("x", 1025), name: "a", description: strings.Repeat("x", 1025), warning: "1,024"},
		{header: "&a [*a]", name: "folder", description: "First line.", warning: "no description"},
	} {
		s := readSkill(t, "---\n"+c.header+"\n---\n# Title\n\nFirst line.\n")
		if s.Name != c.name || s.Description != c.description || !slices.Equal(s.Tags, c.tags) || s.Hidden != "" ||
			!mentions(s.Warnings, c.warning) {
			t.Errorf("%q reads as %+v", c.header, s)
		}
	}
}

func TestAFileThatIsNoSkillIsStillListed(t *testing.T) {
	for content, warning := range map[string]string{
		"":                           "body is empty",
		"---\nname: folder\n---":     "line break after",
		"---\nname: folder\nSteps.":  "no front matter",
		"\x00\x01\x02\xff\xfe---\n:": "not UTF-8",
	} {
		if s := readSkill(t, content); !mentions(s.Warnings, warning) {
			t.Errorf("%q warns %q, want %q", content, s.Warnings, warning)
		}
	}
}
