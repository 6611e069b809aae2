package ui_test

import (
	"regexp"
	"strings"
	"testing"

	"cairn/views"
)

// meanings has, for each common key, how the title of any action on that key begins.
var meanings = map[string]*regexp.Regexp{
	" ": regexp.MustCompile(`^(Tick|Untick|Mark|Unmark|Select|Turn|Keep|Unfold|Approve)\b`),
	"a": regexp.MustCompile(`^(Add|Write a new)\b`),
	"d": regexp.MustCompile(`^(Delete|Drop|Uninstall|Forget)\b`),
	"e": regexp.MustCompile(`^(Edit|Correct|Fix|Reword|Shorten)\b`),
	"u": regexp.MustCompile(`^(Undo|Restore|Take back)\b`),
	"w": regexp.MustCompile(`^(Show|Open|Read) (why|the conversation)\b`),
	"x": regexp.MustCompile(`^(Revert|Reject)\b`),
	"y": regexp.MustCompile(`^Copy\b`),
	"/": regexp.MustCompile(`^(Filter|Search)\b`),
}

func TestACommonKeyMeansOneThingOnEveryScreen(t *testing.T) {
	skipIfShort(t)
	open := demoScreens(t)
	for _, screen := range screens {
		for _, route := range screen.routes {
			actions, _ := open(route).Model().Actions()
			for _, action := range actions {
				for _, key := range action.Key.Keys() {
					if meaning := meanings[key]; meaning != nil && !meaning.MatchString(action.Title) {
						t.Errorf("%s: %q does %q, want %s", screen.title, key, action.Title, meaning)
					}
				}
			}
		}
	}
}

func TestTheHelpOpensOnTheCommonKeysOfEveryTab(t *testing.T) {
	open := demoScreens(t)
	for tab := range strings.FieldsSeq("1 2 3 4 5") {
		s := open(tab)
		actions, _ := s.Model().Actions()
		common, _ := views.Common(actions)
		s.Press("?").Shows("Search everything", "Find any action", "Quit")
		for _, action := range common {
			s.Shows(action.Title[:min(len(action.Title), 40)])
		}
	}
}

func TestThePaletteOpensOnTheCommonActions(t *testing.T) {
	demoScreens(t)(":").Shows("Edit the entry", "Add an entry", "Search everything").Hides("Redo", "Suspend")
}
