package sessions_test

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
)

func TestResumeOffersTodaysMemory(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		readOnly, refreshed bool
		shows, key          string
	}{
		"today's":   {refreshed: true, shows: "enter with today's memory", key: "enter"},
		"old":       {shows: "o with its old memory", key: "o"},
		"read-only": {readOnly: true, shows: "/compress", key: "enter"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, rule := newAgent(t), strings.Repeat("═", 46)
			prompt := rule + "\nMEMORY (your personal notes) [1% — 13/2,200 chars]\n" + rule + "\nIt is on 5433"
			a.talk(sessions.StartOptions{Title: "ports", SystemPrompt: prompt}, user("Which port?"))
			a.talk(titled("later"), user("Something else."))
			a.must(a.db.End(t.Context(), "ports", "", a.clock))
			storetest.Write(t, a.home.Path("memories", "MEMORY.md"), "It is on 5434")
			opts, resumed := a.options(), ""
			opts.Home.ReadOnly = c.readOnly
			opts.Resume = func(ctx context.Context, id string) (*exec.Cmd, error) {
				resumed = id
				return exec.CommandContext(ctx, "true"), nil
			}
			opts.Start.Tab = ""

			// Four keys, text aside.
			uitest.Start(t, opts).Press("3", "/").Type("which").Press("ctrl+o").Shows("It is on 5433", c.shows).Press(c.key)
			stored, err := a.db.Prompt(t.Context(), "ports")
			if err != nil || resumed != "ports" || (stored.Text == "") != c.refreshed {
				t.Errorf("resumed %q with the prompt %q: %v", resumed, stored.Text, err)
			}
		})
	}
}

func TestPickerChoosesByTitleOrText(t *testing.T) {
	t.Parallel()
	a := everyday(t)
	for want, use := range map[string]func(*uitest.Screen){
		"rust_lifetimes":     func(s *uitest.Screen) { s.Shows("Resume which conversation?", "outlives its owner").Press("enter") },
		"compose_networking": func(s *uitest.Screen) { s.Type("compose").Press("tab").Shows("┃").Press("esc", "enter") },
		"home_lab":           func(s *uitest.Screen) { s.Hold(func() { s.Type("cupboard").Press("enter") })() }, // enter outruns the search
		"":                   func(s *uitest.Screen) { s.Type("zzz").Press("enter", "esc") },
	} {
		opts := a.options()
		opts.Picker = &ui.Picker{}
		s := uitest.Start(t, opts)
		if use(s); !s.Quit || opts.Picker.SessionID != want {
			t.Errorf("chose %q, want %q; quit: %v", opts.Picker.SessionID, want, s.Quit)
		}
	}
}
