package source

import "testing"

func TestOnlyASkillBelowTestDataIsAFixture(t *testing.T) {
	for dir, want := range map[string]bool{"test/fixtures/tree/alpha": true, "testdata/a": true, "testing/fixtures": false, "qa": false} {
		if got := isFixture(dir); got != want {
			t.Errorf("isFixture(%q) = %t", dir, got)
		}
	}
}
