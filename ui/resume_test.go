package ui_test

import (
	"path/filepath"
	"strings"
	"testing"

	"cairn/ui/internal/goldentest"
	"cairn/views"
)

func TestFramesOfThePicker(t *testing.T) {
	skipIfShort(t)
	frame := demoScreens(t)("3").Send(views.PickSession{}).Text()
	goldentest.Match(t, filepath.Join("testdata", "frames", "sessions-picker.txt"), strings.TrimRight(frame, " ")+"\n")
}
