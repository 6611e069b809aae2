package views

import (
	tea "github.com/charmbracelet/bubbletea"

	"cairn/views/internal/widget"
)

// wheelLines is how far one notch of the wheel scrolls text. In a list it moves one row.
const wheelLines = 3

// MouseKeys returns the keys that stand for a mouse event over a line of the screen. They only ever move or scroll.
func MouseKeys(msg tea.MouseMsg, line string) []tea.KeyMsg {
	target := widget.TargetAt(line, msg.X)
	direction := 1
	switch msg.Button {
	case tea.MouseButtonLeft:
		return clickKeys(target)
	case tea.MouseButtonWheelUp:
		direction = -1
	case tea.MouseButtonWheelDown:
	default:
		return nil
	}
	if target.Zone == widget.ListZone || target.Zone == widget.RowZone {
		return []tea.KeyMsg{widget.Target{Zone: widget.ListZone, Step: direction}.Key()}
	}
	return []tea.KeyMsg{widget.Target{Zone: widget.PreviewZone, Step: direction * wheelLines}.Key()}
}

func clickKeys(target widget.Target) (keys []tea.KeyMsg) {
	if target.Zone == widget.RowZone {
		return []tea.KeyMsg{target.Key()}
	}
	if target.Zone == widget.OptionZone || target.Zone == widget.MenuZone { // every row of options is walked with [ and ]
		for range target.Step {
			keys = append(keys, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{']'}})
		}
		for range -target.Step {
			keys = append(keys, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{'['}})
		}
	}
	return keys
}

// Unmark returns a screen without the invisible marks that [MouseKeys] reads.
func Unmark(screen string) string { return widget.Unmark(screen) }
