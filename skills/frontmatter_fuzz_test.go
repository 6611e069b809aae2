package skills

import (
	"strings"
	"testing"

	"cairn/store"
)

func FuzzFrontMatterIsReadAndMendedWithoutTouchingTheBody(f *testing.F) {
	for _, seed := range []string{
		"", "---\nname: a\ndescription: b\n---\nSteps.\n", "\n----\nname: a: b\ntags: a, b\nmetadata:\n\thermes:\n\t\tx: y: z\n---\nSteps.",
		"---\na: &a [*a]\nname: *a\nplatforms: macos\nrequires_tools: x\n---", "---\ndescription: >\n# c\nopen", "# Title\nProse.",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text := store.Decode(data)
		doc := parse(text.Text)
		if !strings.HasSuffix(text.Text, doc.body) || !strings.Contains(text.Text, doc.header) {
			t.Fatalf("split into %q and %q", doc.header, doc.body)
		}
		s := Skill{
			Name:      "folder",
			Path:      "folder/" + skillFile,
			asWritten: intendedProfile(doc.fields, "folder"),
			seen:      hermesProfile(text, doc, "folder"),
		}
		s.Variables, s.Description = declaredVariables(doc.fields), firstBodyLine(doc.body)
		s.Warnings = s.differences(text, doc)
		if fixed, _ := fixManifest(text.Text, s); strings.TrimSpace(parse(fixed).body) != strings.TrimSpace(doc.body) {
			t.Fatalf("mending gave %q", fixed)
		}
	})
}
