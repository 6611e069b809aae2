package ui_test

import (
	"path/filepath"
	"strings"
	"testing"

	"cairn/ui/internal/goldentest"
)

func TestSevenKeysFree300CharactersInTheDemo(t *testing.T) {
	skipIfShort(t)
	demoScreens(t)("").Press("c", " ", " ", " ", "right", "right", "enter").Shows("Freed 311 characters")
}

func TestFramesOfMakeRoom(t *testing.T) {
	skipIfShort(t)
	open := demoScreens(t)
	for name, route := range map[string]string{"memory-tidy-pair": "c s enter down down down", "memory-tidy-list": "c d l"} {
		goldentest.Match(t, filepath.Join("testdata", "frames", name+".txt"), strings.TrimRight(open(route).Text(), " ")+"\n")
	}
}
