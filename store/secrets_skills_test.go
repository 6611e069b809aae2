package store_test

import (
	"testing"

	"cairn/store/storetest"
)

func TestSecretsKnowASkillsOwnVariables(t *testing.T) {
	home := storetest.Home(t, map[string]string{"skills/ops/pay/SKILL.md": "Pay.", "skills/ops/pay/.env": "SHOP_PASSWORD=Walrus77Madeup\n"})
	if got, want := home.Secrets().Mask("Sign in with Walrus77Madeup."), "Sign in with [REDACTED]."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
