package widget

import "github.com/charmbracelet/bubbles/key"

// The keys that move about in every list and pager.
var (
	keyUp       = binding("↑ k", "up", "up", "k", "ctrl+p")
	keyDown     = binding("↓ j", "down", "down", "j", "ctrl+n")
	keyPageUp   = binding("pgup", "a page up", "pgup")
	keyPageDown = binding("pgdown", "a page down", "pgdown")
	keyFirst    = binding("g", "to the top", "g", "home")
	keyLast     = binding("G", "to the end", "G", "end")
	keyHalfUp   = binding("ctrl+u", "scroll the preview up", "ctrl+u")
	keyHalfDown = binding("ctrl+d", "scroll the preview down", "ctrl+d")
)

// Movement lists the keys that [List] and [Pager] handle, for the help.
func Movement() []key.Binding {
	return []key.Binding{keyUp, keyDown, keyPageUp, keyPageDown, keyFirst, keyLast, keyHalfUp, keyHalfDown}
}

func binding(label, help string, keys ...string) key.Binding {
	return key.NewBinding(key.WithKeys(keys...), key.WithHelp(label, help))
}
