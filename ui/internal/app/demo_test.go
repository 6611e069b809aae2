package app_test

import (
	"testing"

	"cairn/store/memory"
	"cairn/ui/internal/app"
)

func TestTheSampleIsFilledEvenWhenReadOnlyAndThenThrownAway(t *testing.T) {
	var a app.App
	if err := a.Open(t.Context(), app.Options{Demo: true, ReadOnly: true}); err != nil {
		t.Fatal(err)
	}
	home := a.Home()
	if file, err := memory.New(home).Read(memory.Notes); err != nil || len(file.Entries) == 0 || !home.ReadOnly {
		t.Errorf("%+v holds %d entries (%v), want a filled, read-only home", home, len(file.Entries), err)
	}
	if err := a.Close(); err != nil || home.Exists() {
		t.Errorf("Close = %v, and the home exists: %t", err, home.Exists())
	}
}
