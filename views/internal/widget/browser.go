package widget

import (
	tea "github.com/charmbracelet/bubbletea"

	"cairn/themes"
)

// Browser is a list beside a preview of the selected item. A view embeds it, and so gets Resize, the movement keys,
// and defaults for Init and Typing. The view keeps and draws the items.
type Browser struct {
	Frame
	List    List
	Preview Pager

	layout func()
}

// NewBrowser returns a browser that calls layout after each change of size, selection or focus. Layout usually calls [Browser.Fill].
func NewBrowser(theme *themes.Theme, layout func()) Browser {
	return Browser{Frame: Frame{Theme: theme}, layout: layout}
}

// NewReader returns a browser that has no list: its preview takes the whole width and every movement key.
func NewReader(theme *themes.Theme, layout func()) Browser {
	return Browser{Frame: Frame{Theme: theme, Inside: true, Solo: true}, layout: layout}
}

// Init does nothing.
func (b *Browser) Init() tea.Cmd { return nil }

// Typing reports false.
func (b *Browser) Typing() bool { return false }

// Resize sets the size and lays the view out.
func (b *Browser) Resize(width, height int) tea.Cmd {
	b.Width, b.Height = width, height
	b.layout()
	return nil
}

// Fill sizes the list for count items of rowHeight lines each, and then sets the preview to what draw returns.
// The cursor is on a valid item by the time draw runs.
func (b *Browser) Fill(count, rowHeight int, draw func() []string) {
	b.List.Resize(count, b.Rows()/rowHeight)
	b.Preview.Set(draw(), b.Rows())
}

// Move scrolls the preview or moves the cursor, and reports whether another item was selected.
func (b *Browser) Move(msg tea.KeyMsg) bool {
	if OnList(msg) && b.Inside && !b.Single() {
		b.Inside = false
		b.layout()
	}
	if b.Preview.Move(msg, b.Inside) || !b.List.Move(msg) {
		return false
	}
	b.Preview.Goto(0)
	b.layout()
	return true
}

// Do returns the Run function of an action that makes a change and lays the view out again.
func (b *Browser) Do(change func()) func() tea.Cmd {
	return func() tea.Cmd {
		change()
		b.layout()
		return nil
	}
}

// Focus returns the Run function of an action that gives the focus to the preview, or back to the list.
func (b *Browser) Focus(preview bool) func() tea.Cmd { return b.Do(func() { b.Inside = preview }) }

// PreviewHidden reports whether only the list is on the screen.
func (b *Browser) PreviewHidden() bool { return b.Single() && !b.Inside }

// Draw returns the whole view: the header line, the list, and the preview under the given title.
func (b *Browser) Draw(header string, list Pane, title string) string {
	return b.View(header, list, b.Preview.Pane(title))
}

// Selected returns the item under the cursor of list, or the zero value if there is none.
func Selected[T any](list List, items []T) (item T) {
	if list.index < len(items) {
		item = items[list.index]
	}
	return item
}
