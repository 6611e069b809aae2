package ui_test

import "testing"

func TestSevenKeysFree300CharactersInTheDemo(t *testing.T) {
	skipIfShort(t)
	demoScreens(t)("").Press("c", " ", " ", " ", "right", "right", "enter").Shows("Freed 311 characters")
}
