package views_test

import (
	"context"
	"sync"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"cairn/store"
	"cairn/store/model"
	"cairn/store/model/modeltest"
	"cairn/store/storetest"
	"cairn/themes"
	"cairn/ui"
	"cairn/ui/uitest"
	"cairn/views"
)

func TestEachHostIsAgreedToOnceBeforeAnyWork(t *testing.T) {
	modeltest.Isolate(t)
	home, runs := storetest.Home(t, nil), 0
	env := views.Env{Home: home, Theme: themes.New(themes.Mono, termenv.Ascii), Hosts: new(sync.Map)}
	run := env.AskModel("3 entries", func(context.Context, *model.Client, store.Progress) (tea.Msg, error) {
		runs++
		return views.Notice{Text: "done"}, nil
	})
	s := uitest.Start(t, ui.Options{Home: home})
	s.Send(run()).Shows("no model is set up")

	first, second := modeltest.Start(t), modeltest.Start(t)
	first.Use(t, home)
	s.Send(run()).Shows("Send to "+first.Host+"?", "3 entries").Press("enter")
	s.Send(run()).Shows("Send to").Press("y")
	s.Send(run()).Hides("Send to")
	second.Use(t, home)
	s.Send(run()).Shows("Send to " + second.Host + "?")
	if runs != 2 {
		t.Errorf("the work ran %d times, and was agreed to twice", runs)
	}
}
