package ui_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"cairn/ui/internal/goldentest"
)

// frames maps the name of a stored frame to the keys that lead to it.
var frames = map[string]string{
	"memory":          "1",
	"memory-editor":   "e",
	"memory-why":      "w",
	"memory-tidy":     "c",
	"memory-facts":    "F",
	"memory-identity": "] ]",
	"memory-sorted":   "s",
	"memory-engrams":  "[",
	"skills":          "2",
	"skills-skill":    "2 enter",
	"skills-cost":     "2 c",
	"skills-why":      "2 w",
	"skills-hub":      "2 i",
	"skills-learn":    "2 L",
	"sessions":        "3",
	"sessions-search": "3 / p o s t g r e s",
	"sessions-marked": "3 space space",
	"sessions-resume": "3 / r e c e i p t s ctrl+o",
	"sessions-reader": "3 enter",
	"insights":        "3 I",
	"context":         "4",
	"changes":         "5",
	"changes-pending": "P",
	"help":            "?",
	"palette":         ":",
	"doctor":          "D",
	"find":            "ctrl+k p o s t g r e s",
	"storage":         "3 S",
}

// searchTime matches the time that a search took, with the padding that depends on its width.
var searchTime = regexp.MustCompile(` +(best match.*) \d+ ms`)

// Frames show local times.
func init() { time.Local = time.UTC }

func TestFrames(t *testing.T) {
	skipIfShort(t)
	open := demoScreens(t)
	for name, route := range frames {
		frame := searchTime.ReplaceAllString(open(route).Text(), " $1 … ms")
		t.Run(name, func(t *testing.T) {
			goldentest.Match(t, filepath.Join("testdata", "frames", name+".txt"), strings.TrimRight(frame, " ")+"\n")
		})
	}
}
