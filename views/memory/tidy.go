package memory

import (
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/memory"
	"cairn/store/tidy"
	"cairn/views"
	"cairn/views/internal/widget"
	tidypage "cairn/views/pages/tidy"
)

// keyMakeRoom opens the Tidy page over a draft, in which c is text.
var keyMakeRoom = views.Key("make room", "ctrl+t")

func (f *file) nearlyFull() bool { return memory.Percent(f.Used, f.Limit) >= memory.NearlyFull }

func (t *tab) tidyAction() views.Action {
	f := t.file()
	return views.Action{
		Key: views.Key("tidy", "c"), Title: "Tidy the file to free characters", Quiet: !f.nearlyFull() && len(f.repeats) == 0,
		Run: func() tea.Cmd { return t.tidy(0) },
	}.Unless(f.err != nil, f.Name()+" cannot be read")
}

// makeRoomAction frees what a draft needs, and keeps the draft.
func (t *tab) makeRoomAction() views.Action {
	f, used := t.file(), t.draft.used
	makeRoom := func() tea.Cmd { return t.tidy(used - f.Limit) }
	return views.Action{Key: keyMakeRoom, Title: "Tidy the file to make room for the draft", Run: makeRoom}.
		Unless(f.Fits(used), "The draft fits")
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

// repeatsIn maps each entry that repeats, or is superseded by, another to the proposal to drop it.
func repeatsIn(file memory.File) map[string]tidy.Proposal {
	repeats := map[string]tidy.Proposal{}
	for _, p := range tidy.Repeats(file) {
		repeats[p.Drop] = p
	}
	return repeats
}

// repeatNote explains the mark on an entry that repeats another.
func (f *file) repeatNote(r widget.Renderer, entry string) []string {
	p, ok := f.repeats[entry]
	if !ok {
		return nil
	}
	relation := "Likely a duplicate of"
	if p.Kind == tidy.Superseded {
		relation = "Likely superseded by"
	}
	return r.Note("≈", fmt.Sprintf("%s entry %d. Press c to tidy.", relation, f.number(p.Keep)), r.Theme.Warning)
}
