package widget

import "github.com/charmbracelet/bubbles/key"

// The keys that move about in every list and pager.
var (
	keyUp       = binding("↑ k", "Move up", "up", "k", "ctrl+p")
	keyDown     = binding("↓ j", "Move down", "down", "j", "ctrl+n")
	keyPageUp   = binding("pgup", "Move a page up", "pgup")
	keyPageDown = binding("pgdown", "Move a page down", "pgdown")
	keyFirst    = binding("g", "Go to the top", "g", "home")
	keyLast     = binding("G", "Go to the end", "G", "end")
	keyHalfUp   = binding("ctrl+u", "Scroll the preview up", "ctrl+u")
	keyHalfDown = binding("ctrl+d", "Scroll the preview down", "ctrl+d")
)

// Movement lists the keys that [List] and [Pager] handle, for the help.
func Movement() []key.Binding {
	return []key.Binding{keyUp, keyDown, keyPageUp, keyPageDown, keyFirst, keyLast, keyHalfUp, keyHalfDown}
}

func binding(label, help string, keys ...string) key.Binding {
	return key.NewBinding(key.WithKeys(keys...), key.WithHelp(label, help))
}
