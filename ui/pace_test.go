package ui

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// echo shows the last string that it was sent, on a terminal that keeps all it is given.
type echo struct {
	mu      sync.Mutex
	text    string
	written strings.Builder
}

func (e *echo) Init() tea.Cmd { return nil }

func (e *echo) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	e.text, _ = msg.(string)
	return e, nil
}

func (e *echo) View() string { return e.text }

func (e *echo) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.written.Write(p)
}

// showsAfter waits on the test's own clock.
func (e *echo) showsAfter(wait time.Duration, text string) bool {
	<-time.After(wait)
	synctest.Wait()
	e.mu.Lock()
	defer e.mu.Unlock()
	return strings.Contains(e.written.String(), text)
}

func TestAnIdleRendererRestsAndAMessageWakesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const frame = time.Second / 60
		var pace pacer
		var program *tea.Program
		e := &echo{}
		program = tea.NewProgram(e, tea.WithInput(nil), tea.WithOutput(e), tea.WithoutSignalHandler(), tea.WithFPS(framesPerSecond),
			tea.WithFilter(func(_ tea.Model, msg tea.Msg) tea.Msg {
				if msg != "unannounced" {
					pace.wake(program)
				}
				return msg
			}))
		go func() { _, _ = program.Run() }()
		defer program.Wait()
		defer program.Quit()

		program.Send("first")
		if !e.showsAfter(restAfter+frame, "first") {
			t.Error("the first frame was not drawn")
		}
		if program.Send("unannounced"); e.showsAfter(restAfter/2, "unannounced") {
			t.Error("the renderer still looks for frames while nothing happens")
		}
		if program.Send("second"); !e.showsAfter(frame, "second") {
			t.Error("a frame waited for a resting renderer")
		}
	})
}
