package prompt_test

import (
	"testing"

	"cairn/search/prompt"
	"cairn/store/memory"
	"cairn/store/storetest"
)

func TestTheResumeWarningNamesOnlyWhatIsStale(t *testing.T) {
	const stale = "1 memory entry has changed or gone since; this session still believes “Port is 5433”"
	for name, c := range map[string]struct {
		notes, profile, config string
		old                    bool
		want                   string
	}{
		"corrected among additions":  {notes: "Port is 5434\n§\nUses vim\n§\nOne\n§\nTwo", want: stale},
		"moved":                      {notes: "Uses vim", profile: "Port is 5433"},
		"same model":                 {notes: "Uses vim", config: "model: {default: acme/Large-1.5}", old: true, want: stale},
		"another model":              {notes: "Uses vim", config: "model: {default: small-1}", old: true},
		"another model, as one word": {notes: "Uses vim", config: "model: small-1", old: true},
		"its own model is restored":  {notes: "Uses vim", config: "model: {default: small-1}", want: stale},
	} {
		t.Run(name, func(t *testing.T) {
			home := storetest.Home(t, map[string]string{"memories/MEMORY.md": "Port is 5433\n§\nUses vim", "config.yaml": c.config})
			db := frozen(t, home, build(t, home).Text+"\n\nConversation started: Monday\nModel: large-1-5\nProvider: custom")
			if c.old {
				storetest.MarkOld(t, home)
			}
			storetest.Write(t, home.Path("memories", "MEMORY.md"), c.notes)
			storetest.Write(t, home.Path("memories", "USER.md"), c.profile)
			equal(t, must(prompt.MemoryDrift(t.Context(), memory.New(home), db, "first")).Warning(), c.want)
		})
	}
}
