package sessions_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"cairn/store/sessions"
	"cairn/store/sessions/multi"
	"cairn/store/storetest"
	"cairn/themes"
	"cairn/views"
	sessionstab "cairn/views/sessions"
)

func TestEmptyHomeExplainsItselfAndFillsWhenTheAgentTalks(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	s := a.open().Shows("No conversations yet", "hermes", "--demo")
	a.talk(titled("first words"), user("hello there"))
	s.Send(changed).Shows("> first words", "● You").Hides("--demo")
}

func TestDamagedStoreSaysSo(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	storetest.Write(t, a.home.Path("state.db"), strings.Repeat("not a database\n", 100))
	s := a.open().Shows("is damaged").Hides("No conversations")
	s.Press("/").Type("docker").Shows("✗ search failed").Hides("No hits", "no hits")
}

func TestFailedSearchKeepsTheLastHitsAndSaysSo(t *testing.T) {
	t.Parallel()
	a := everyday(t)
	s := a.open().Press("/").Type("docker")
	a.must(os.Rename(a.home.Path("state.db"), a.home.Path("moved.db")))
	a.must(os.Mkdir(a.home.Path("state.db"), 0o700))
	s.Type("x").Shows("✗ search failed", "These rows are from before", "home lab").Hides("No hits")
}

func TestRecentConversationsArePagedAsOneScrolls(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	for i := range 90 {
		a.talk(titled(fmt.Sprintf("topic %02d", i)), user(fmt.Sprintf("question %02d", i)))
	}
	s := a.open().Shows("> topic 89", "40+ sessions")
	s.Press("G").Shows("> topic 50", "80+ sessions")
	s.Press("G", "G").Shows("> topic 00", "90 of 90", "│   question 00")
}

func TestSearchGroupsHitsAndOpensThePreviewAtOne(t *testing.T) {
	t.Parallel()
	s := everyday(t).open().Press("/").Type("dock")
	s.Shows("best match · 3 hits in 2 sessions · 1 ms", "> compose networking", "hit 1 of 2", "Put both on one docker").Hides("rust lifetimes")
	if !strings.Contains(s.Styled(), "\x1b[7mdock") {
		t.Errorf("nothing is highlighted:\n%q", s.Styled())
	}
	s.Press("down").Shows("> home lab", "telegram", "hit 1 of 1")
	s.Press("esc").Shows("/ dock").Press("esc").Shows("> rust lifetimes", "3 sessions")
}

func TestLateSearchDoesNotReplaceNewerHits(t *testing.T) {
	t.Parallel()
	s := everyday(t).open().Press("/")
	late := s.Hold(func() { s.Press("docker") })
	s.Shows("rust lifetimes", "home lab")
	s.Press("ctrl+u", "borrow")
	late()
	s.Shows("> rust lifetimes").Hides("home lab", "failed")
}

func TestEnterBeforeTheHitsArriveOpensAHit(t *testing.T) {
	t.Parallel()
	s := everyday(t).open().Press("/")
	s.Hold(func() { s.Press("postgres", "enter") })()
	s.Shows("┃ The API cannot reach Postgres.")
}

func TestSubstringFallbackIsAnnouncedAtEverySize(t *testing.T) {
	t.Parallel()
	s := everyday(t).open().Press("/").Type("ostgre")
	for _, width := range []int{120, 80, 60} {
		s.Resize(width, 20).Shows("no whole-word hit", "> compose networking")
	}
}

func TestNoHitsNamesTheFilter(t *testing.T) {
	t.Parallel()
	everyday(t).open().Press("/").Type("source:telegram borrow").Shows("No hits", "Filter on: source telegram", "word*")
}

func TestFiltersCanBePicked(t *testing.T) {
	t.Parallel()
	s := everyday(t).open().Press("/").Type("source:cli docker").Hides("home lab")
	s.Press("ctrl+f").Type("telegram").Press("enter").Shows("/ source:telegram docker", "> home lab").Hides("compose")
	s.Press("ctrl+f").Type("clear").Press("enter").Shows("/ docker", "> compose networking")
	s.Press("ctrl+f").Type("newest").Press("enter").Shows("newest first", "> home lab")
}

func TestCompressedConversationIsOneRowAndOneTranscript(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.talk(titled("plan"), user("quokka one"))
	a.must(a.db.End(t.Context(), "plan", sessions.Compressed, a.clock))
	a.talk(sessions.StartOptions{ID: "tip", Title: "plan #2", Parent: "plan"}, user("quokka two"))
	s := a.open().Press("/").Type("quokka").Shows("2 hits in 1 session", "│   quokka one", "│   quokka two")
	if s.Press("esc", "y"); s.Clipboard != "tip" {
		t.Errorf("copied %q, want the latest segment's id", s.Clipboard)
	}
}

// stepper runs the tab's commands one at a time, to show the screens between a key and its answer.
type stepper struct {
	views.View
	work   []tea.Cmd
	timers map[time.Duration]tea.Msg
}

func newStepper(a *agent) *stepper {
	s := &stepper{timers: map[time.Duration]tea.Msg{}}
	s.View = sessionstab.New(views.Env{
		Ctx: a.tb.Context(), Home: a.home, Sessions: a.db, All: multi.One(a.db), Theme: themes.New(themes.Mono, termenv.Ascii), Now: time.Now,
		After: func(wait time.Duration, msg tea.Msg) tea.Cmd {
			s.timers[wait] = msg
			return nil
		},
	})
	s.work = []tea.Cmd{s.Init(), s.Resize(120, 30)}
	s.finish()
	return s
}

func (s *stepper) send(msg tea.Msg) {
	if key, ok := msg.(tea.KeyMsg); ok {
		if action, ok := views.Find(s.Actions(), key); ok {
			s.work = append(s.work, action.Do())
			return
		}
	}
	s.work = append(s.work, s.Update(msg))
}

func (s *stepper) press(text string) { s.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text)}) }

// step delivers one answer, and reports whether there was one.
func (s *stepper) step() bool {
	for len(s.work) > 0 {
		cmd := s.work[0]
		if s.work = s.work[1:]; cmd == nil {
			continue
		}
		msg := cmd()
		if batch, ok := msg.(tea.BatchMsg); ok {
			s.work = append(s.work, batch...)
			continue
		}
		s.send(msg)
		return true
	}
	return false
}

func (s *stepper) finish() {
	for more := true; more; {
		more = s.step()
	}
}

func (s *stepper) shows(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if screen := s.View.View(); !strings.Contains(screen, text) {
			t.Fatalf("%q is not on the screen:\n%s", text, screen)
		}
	}
}

func TestNewestHitsComeFirstAndTheRankingFollows(t *testing.T) {
	t.Parallel()
	s := newStepper(everyday(t))
	s.press("/")
	s.press("docker")
	s.step()
	s.shows(t, "newest first", "> home lab")
	s.finish()
	s.shows(t, "best match", "> compose networking")
}

func TestRankingDoesNotMoveAChosenRow(t *testing.T) {
	t.Parallel()
	a := everyday(t)
	for i := range 45 {
		a.talk(titled(fmt.Sprint("strong ", i)), user("docker docker docker"))
	}
	a.talk(titled("weak"), user("docker "+strings.Repeat("padding ", 200)))
	a.talk(titled("latest"), user("docker"))
	s := newStepper(a)
	s.press("/")
	s.press("docker")
	s.step()
	s.send(tea.KeyMsg{Type: tea.KeyDown})
	s.finish()
	s.shows(t, "best match", "> weak", "weak · hit 1 of 1")
}

func TestSpinnerShowsOnlyForASlowSearch(t *testing.T) {
	t.Parallel()
	s := newStepper(everyday(t))
	spinning := func() bool { return strings.ContainsAny(s.View.View(), "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏") }
	s.press("/")
	s.press("docker")
	early := spinning()
	s.send(s.timers[150*time.Millisecond])
	slow := spinning()
	s.shows(t, "rust lifetimes")
	s.finish()
	s.send(s.timers[150*time.Millisecond])
	if early || !slow || spinning() {
		t.Errorf("spinner at once: %t, after 150 ms: %t, after the answer: %t", early, slow, spinning())
	}
}
