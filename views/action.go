package views

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/views/internal/widget"
)

// Action is something that the user can do, by its key or from the palette.
type Action struct {
	Key   key.Binding // its help is the footer's label; an action without keys is in the palette only
	Title string      // a short sentence for the help and the palette
	Run   func() tea.Cmd
	Quiet bool   // not shown in the footer
	Asks  bool   // it opens a prompt, an editor or a question before it changes anything
	Why   string // if set, the action is disabled, and its key shows this reason

	writes bool
}

// Key returns a binding. The footer shows its first key beside the label, which should be a word or two.
func Key(label string, keys ...string) key.Binding {
	shown := keys[0]
	if shown == " " {
		shown = "space"
	}
	return key.NewBinding(key.WithKeys(keys...), key.WithHelp(shown, label))
}

// Unless returns a, disabled for the given reason if blocked is true. An earlier reason is kept.
func (a Action) Unless(blocked bool, why string) Action {
	if blocked && a.Why == "" {
		a.Why = why
	}
	return a
}

// WritesAtOnce reports whether the action changes the home without asking for anything.
func (a Action) WritesAtOnce() bool { return a.writes && !a.Asks }

// Writes marks a as one that changes the home, and returns it disabled if the home is read-only.
func (a Action) Writes(home store.Home) Action {
	a.writes = true
	return a.Unless(home.ReadOnly, "cairn was started with --read-only; start it without to make changes")
}

// Do runs the action, or says why it cannot.
func (a Action) Do() tea.Cmd {
	if a.Why != "" {
		return Send(Notice{Text: a.Why, OfKey: true})
	}
	return a.Run()
}

// Find returns the first action that a key press matches.
func Find(actions []Action, msg tea.KeyMsg) (Action, bool) {
	at := slices.IndexFunc(actions, func(a Action) bool { return key.Matches(msg, a.Key) })
	if at < 0 {
		return Action{}, false
	}
	return actions[at], true
}

// Common splits a screen's actions into those that the footer and the top of the help show, and the rest. The common ones are
// the first six that work now and are not quiet, and then esc.
func Common(actions []Action) (common, rest []Action) {
	const most = 6
	var esc []Action
	for _, action := range actions {
		switch shown := action.Key.Help().Key; {
		case shown == "" || action.Quiet || action.Why != "" || len(common) == most && shown != "esc":
			rest = append(rest, action)
		case shown == "esc":
			esc = append(esc, action)
		default:
			common = append(common, action)
		}
	}
	return append(common, esc...), rest
}

// Movement describes the movement keys of lists and previews, for the help. The actions have no Run.
func Movement() []Action {
	var actions []Action
	for _, binding := range widget.Movement() {
		actions = append(actions, Action{Key: binding, Title: binding.Help().Desc})
	}
	return actions
}

// BackKey returns the binding that goes back one step.
func BackKey() key.Binding { return Key("back", "esc", "h", "left") }

// Back is the action that closes a page.
func Back(page View) Action {
	return Action{Key: BackKey(), Title: "Go back", Run: Sender(Close{page})}
}

// BackToList is [Back] for a page with a browser. While the preview has the focus, it returns to the list of items instead.
func BackToList(page View, browser *widget.Browser, items string) Action {
	back := Back(page)
	if browser.Inside {
		back.Title, back.Run = "Go back to the "+items, browser.Focus(false)
	}
	return back
}

// Read is the action that gives the focus to the preview. The footer shows it only while the preview is hidden.
func Read(browser *widget.Browser, binding key.Binding, title string) Action {
	return Action{Key: binding, Title: title, Quiet: !browser.PreviewHidden(), Run: browser.Focus(true)}
}

// ReadKey returns the binding that opens the selected item.
func ReadKey() key.Binding { return Key("read", "enter", "l", "right") }

// AllUnless applies [Action.Unless] to each of actions, in place, and returns them.
func AllUnless(actions []Action, blocked bool, why string) []Action {
	for i, action := range actions {
		actions[i] = action.Unless(blocked, why)
	}
	return actions
}
