package views

import (
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/memory"
)

// Messages from the root to the views.
type (
	// Changed says that a tab's data may have changed on disk, or that the user asked for a reload.
	// The view rereads it, and leaves the cursor and any draft alone. A hidden view may get it late.
	Changed struct{ Tab Tab }

	// Shown names the tab that is on the screen from now on. Hidden tabs postpone expensive work.
	Shown struct{ Tab Tab }

	// PickSession has the Sessions tab ask for a conversation, starting from a search. It answers with [Picked].
	PickSession struct{ Search string }

	// Goto makes a tab active. Any view may send it; the tab that it names then shows Ref, if set:
	// the text of a memory entry, the name of a skill, or the id of a session. In the Memory tab it
	// may also be "identity", "scratchpad", "daily/DATE" or "engrams/ID". For the Changes tab, see [ChangesTo].
	Goto struct {
		Tab     Tab
		Ref     string
		Target  memory.Target // in the Memory tab, the file to show, since several may hold Ref
		Message int64         // in a session, the message to open at
		Passage string        // in the identity, the scratchpad or a daily log, the text to bring into view

		From    Tab    // in a session or a filtered list of changes, the tab that going back returns to, if not this one
		Caption string // a line shown above the conversation until the user goes back
	}
)

// ChangesTo returns the [Goto] that lists the changes made in the layer that the tab from shows, Memory or Skills.
// If name is set, it keeps those to one memory target or skill. Going back returns to from.
func ChangesTo(from Tab, name string) Goto {
	return Goto{Tab: Changes, Ref: string(from) + "/" + name, From: from}
}

// PendingRef is the Ref of a [Goto] that lists the writes that wait for approval, in the Changes tab.
const PendingRef = "pending"

// Messages from the views to the root.
type (
	// Notice is a line for the status bar. It is cleared after a few seconds.
	Notice struct {
		Text  string
		OfKey bool // it is about the last key press, so the next one clears it too
	}

	// Failure is an error for the status bar. It stays until the next key.
	Failure struct{ Err error }

	// Open shows a page, such as the doctor, on top of the active tab.
	// The page gets the keys while it is on top, and every other message until it is closed.
	Open struct{ Page View }

	// Close closes a page. A [Goto] with a Ref also closes those of its tab.
	Close struct{ Page View }

	// Clip puts text on the clipboard. What names it in the confirmation.
	Clip struct{ What, Text string }

	// Resume hands the terminal over to the agent, to continue a session there.
	Resume struct {
		Home      store.Home
		SessionID string
		Refresh   bool // give the session today's memory first
	}

	// Picked ends an interface that was opened with [PickSession]. SessionID is empty if the user chose none.
	Picked struct {
		Home      store.Home
		SessionID string
	}

	// Switch opens another home in place of what is open, beginning at Start.
	Switch struct {
		Home  store.Home
		Start Goto
		All   bool // the Sessions tab shows the conversations of every home
	}
)

// MemoryWrite asks the Memory tab to change memory, so that it does not take the change for the agent's. It reports the outcome,
// and then sends [Changed].
type MemoryWrite func(context.Context) (memory.File, error)

// Callback returns the outcome of background work to the page that started it. Every view receives it.
type Callback struct {
	Page View
	Run  func() tea.Cmd // runs in Update, so it may change the page
}

// RunFor runs the callback if it belongs to page.
func (c Callback) RunFor(page View) tea.Cmd {
	if c.Page != page {
		return nil
	}
	return c.Run()
}

// Send returns a command that delivers msg. Sending a [Dialog] opens it.
func Send(msg tea.Msg) tea.Cmd { return func() tea.Msg { return msg } }

// Notify shows a [Notice].
func Notify(format string, args ...any) tea.Cmd {
	return Send(Notice{Text: fmt.Sprintf(format, args...)})
}

// Fail shows a [Failure].
func Fail(err error) tea.Cmd { return Send(Failure{err}) }

// Sender returns the Run function of an action that only sends msg.
func Sender(msg tea.Msg) func() tea.Cmd { return func() tea.Cmd { return Send(msg) } }
