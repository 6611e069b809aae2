package serofile

import (
	"slices"
	"strings"
	"testing"
	"time"

	"cairn/store"
)

func FuzzAnyTextKeepsItsEntriesWhenWritten(f *testing.F) {
	for _, seed := range []string{
		"", "# Memory\n§ [lesson] a <!-- id: mem-0a -->\ntext\n§ b", "## Decisions\n- a\n- A\n\n```\nb", "- **Editor:** Helix\nmore\n<!-- c -->\n1. x",
		"a<!-- id: mem-0a -->", "- <!-- id:  mem-0a -->\n- b", "---\nid: mem-test\ntype: lesson\nscope: global\nother\n---\nText\n---\n",
	} {
		f.Add([]byte(seed))
	}
	texts := func(entries []Entry) (all []string) {
		for _, e := range entries {
			all = append(all, e.Text)
		}
		return all
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text := store.Decode(data).Text
		memory, profile := ParseMemory(text), ParseProfile(text)
		for _, d := range []document{memory.document, profile.document} {
			var whole strings.Builder
			for _, s := range d.slots {
				whole.WriteString(s.before + s.raw)
			}
			if got := whole.String() + d.tail; got != terminated(Body(text)) {
				t.Fatalf("the pieces make %q", got)
			}
		}
		if written := memory.Format(
			memory.Entries(),
			time.Time{},
		); !slices.Equal(
			texts(ParseMemory(written).Entries()),
			texts(memory.Entries()),
		) {
			t.Fatalf("the memory %+v was written as %+v", memory.Entries(), written)
		}
		if written := profile.Format(profile.Entries(), time.Time{}); !slices.Equal(ParseProfile(written).Entries(), profile.Entries()) {
			t.Fatalf("the profile %+v was written as %+v", profile.Entries(), written)
		}
		if record, err := ParseRecord(text); err == nil {
			restored, _ := record.Trashed(Pinned, text, time.Time{}).Restored()
			if again, err := ParseRecord(restored.Format()); err != nil || again.Entry() != record.Entry() {
				t.Fatalf("the record was written as %q, %v", restored.Format(), err)
			}
		}
	})
}
