package memory

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/memory"
	"cairn/store/tidy"
	"cairn/views"
	tidypage "cairn/views/pages/tidy"
)

// keyMakeRoom opens Make room over a draft, in which c is text.
var keyMakeRoom = views.Key("make room", "ctrl+t")

func (t *tab) tidyAction() views.Action {
	f := t.file()
	return views.Action{
		Key: views.Key("make room", "c"), Title: "Make room in the file",
		Run: func() tea.Cmd { return t.tidy(0) },
	}.Unless(f.err != nil, f.Name()+" cannot be read")
}

// makeRoomAction frees what a draft needs, and keeps the draft.
func (t *tab) makeRoomAction() views.Action {
	meter, goal := t.draft.meter, 0
	if meter.Unit == t.file().Unit { // the page counts in no other
		goal = meter.Used - meter.Room()
	}
	makeRoom := func() tea.Cmd { return t.tidy(goal) }
	return views.Action{Key: keyMakeRoom, Title: "Make room for the draft", Run: makeRoom}.
		Unless(t.draft.fits, "The draft fits")
}

func (t *tab) tidy(goal int) tea.Cmd {
	s := t.env.Memory
	return views.Send(views.Open{Page: tidypage.New(t.env, s, t.file().Target, goal, func(plan tidy.Plan) tea.Cmd {
		return t.write(func(ctx context.Context) (memory.File, error) {
			cuts, err := plan.Cuts(ctx)
			if err != nil {
				return memory.File{}, err
			}
			return s.Tidy(ctx, plan.Target, cuts...)
		})
	})})
}
