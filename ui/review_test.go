package ui_test

import "testing"

func TestTheAgentsLastChangeIsExplainedAndRevertedInTwoKeys(t *testing.T) {
	open := demoScreens(t)
	open("").Wait().Shows("[1 Memory]", "5 Changes (4)").
		Press("5").Shows("+ 4. Skip the tests", "● You", "just").
		Press("w").Shows("[3 Sessions]", "Changelog for 2.8").
		Press("esc").Shows("> Skill postgres-migrations was edited")
	open("5 x").Shows("Changes (3)", "Reverted").Press("j", "j", "j").Shows("By you", "+ 4. Run `make test`")
}
