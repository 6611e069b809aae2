package ui_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"cairn/store"
	"cairn/store/storetest"
	"cairn/themes"
	"cairn/ui"
	"cairn/ui/internal/demo"
)

const frameTime = time.Second / 60

// scenes are things that a person does. Only the keys of the second part are timed.
var scenes = []struct{ name, before, keys, shows string }{
	{"memory/move", "", "j*8 k*8 ] j*3 ]*4 [*5", "MEMORY.md"},
	{"memory/filter", "", "/ t h e backspace*3 esc", "MEMORY.md"},
	{"memory/edit", "a", "w o r d space t w o backspace*8", "enter save"},
	{"skills/move", "2", "j*30 pgdown*10 G g", "skills"},
	{"skills/filter", "2", "/ d o c k space t e s t backspace*9 esc", "skills"},
	{"skills/read", "2", "j enter j*10 pgdown*3 esc", "skills"},
	{"sessions/move", "3", "j*30 pgdown*5 g", "recent first"},
	{"sessions/search", "3", "/ l i g h t h o u s e enter n*5 esc*3", "Sessions"},
	{"sessions/read", "3", "j enter j*20 pgdown*10 G g esc", "Sessions"},
	{"context", "4", "j*6 k*6 j*3 pgdown*2 g", "tokens"},
	{"changes", "5", "j*10 k*10 G g / t h e backspace*3 esc", "Changes"},
	{"find", "ctrl+k", "t h e space d o c k e r down*10 backspace*10", "search everything"},
	{"tabs", "", "2 3 4 1", "MEMORY.md"},
	{"palette", "2", ": / d o c k down*5 backspace*5 r e l esc", "skills"},
	{"help", "", "? j*10 esc", "MEMORY.md"},
}

// BenchmarkKeyToFrame presses keys in the whole interface, at 120x35 and in full colour. It reports
// three 95th percentiles, as fractions of a 60 Hz frame: from a key to its frame; the time for which
// a later answer holds up the keys; and from a key until all the work that it began is on the screen.
// The last home that CAIRN_BENCH_HOME lists is read in place of the sample one. Nothing is saved in it.
func BenchmarkKeyToFrame(b *testing.B) {
	home := benchHome(b)
	for _, scene := range scenes {
		b.Run(scene.name, func(b *testing.B) {
			d := drive(b, home)
			for _, key := range keysOf(scene.before) {
				d.send(key)
			}
			var frames, settled []time.Duration
			d.answers = nil
			for b.Loop() {
				for _, key := range keysOf(scene.keys) {
					start := time.Now()
					frames, settled = append(frames, d.send(key)), append(settled, time.Since(start))
				}
			}
			d.shows(b, scene.shows)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(framesAt95(frames), "frames/key")
			b.ReportMetric(framesAt95(d.answers), "frames/answer")
			b.ReportMetric(framesAt95(settled), "frames/settled")
		})
	}
}

func framesAt95(times []time.Duration) float64 {
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	return float64(times[len(times)*95/100]) / float64(frameTime)
}

// benchHome returns the sample home, or one that borrows the contents of CAIRN_BENCH_HOME.
func benchHome(b *testing.B) store.Home {
	b.Helper()
	home, lenders := storetest.Home(b, nil), filepath.SplitList(os.Getenv("CAIRN_BENCH_HOME"))
	var lender string
	var err error
	if len(lenders) == 0 {
		err = demo.Build(b.Context(), home, time.Now())
	} else if lender, err = filepath.Abs(lenders[len(lenders)-1]); err == nil {
		err = errors.Join(
			os.CopyFS(home.Path("memories"), os.DirFS(filepath.Join(lender, "memories"))),
			os.CopyFS(home.Path("skills"), os.DirFS(filepath.Join(lender, "skills"))),
			os.Symlink(filepath.Join(lender, "state.db"), home.Path("state.db")),
		)
	}
	must(b, err)
	return home
}

// keysOf reads key names, each of which may be repeated, as in "j*3 enter".
func keysOf(script string) []tea.KeyMsg {
	var keys []tea.KeyMsg
	for word := range strings.FieldsSeq(script) {
		name, times, _ := strings.Cut(word, "*")
		n, _ := strconv.Atoi(times)
		keys = append(keys, slices.Repeat([]tea.KeyMsg{keyNamed(name)}, max(n, 1))...)
	}
	return keys
}

func keyNamed(name string) tea.KeyMsg {
	if name == "space" {
		return tea.KeyMsg{Type: tea.KeySpace, Runes: []rune{' '}}
	}
	for kind := tea.KeyF20; kind <= tea.KeyBackspace; kind++ {
		if kind.String() == name {
			return tea.KeyMsg{Type: kind}
		}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
}

// driver runs the root model as bubbletea does, but one command at a time and with no timers.
type driver struct {
	model   *ui.Model
	frame   string
	drawn   func()          // if set, is called after each frame
	answers []time.Duration // how long each took to take in and draw
}

func drive(b *testing.B, home store.Home) *driver {
	b.Helper()
	d := &driver{model: ui.New(b.Context(), ui.Options{
		Home: home, Theme: themes.New(themes.Dark, termenv.TrueColor), Now: time.Now,
		After: func(time.Duration, tea.Msg) tea.Cmd { return nil },
	})}
	b.Cleanup(func() { _ = d.model.Close() })
	d.run(d.model.Init())
	d.send(tea.WindowSizeMsg{Width: 120, Height: 35})
	return d
}

// send returns the time from a message to its frame, and does all the work that follows.
func (d *driver) send(msg tea.Msg) time.Duration {
	start := time.Now()
	_, cmd := d.model.Update(msg)
	d.frame = d.model.View()
	searchTime := time.Since(start)
	if d.drawn != nil {
		d.drawn()
	}
	d.run(cmd)
	return searchTime
}

func (d *driver) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	switch msg := cmd().(type) {
	case nil:
	case tea.BatchMsg:
		for _, cmd := range msg {
			d.run(cmd)
		}
	default:
		searchTime := d.send(msg)
		d.answers = append(d.answers, searchTime)
	}
}

func (d *driver) shows(b *testing.B, text string) {
	b.Helper()
	if screen := ansi.Strip(d.frame); !strings.Contains(screen, text) {
		b.Fatalf("%q is not on the screen:\n%s", text, screen)
	}
}
