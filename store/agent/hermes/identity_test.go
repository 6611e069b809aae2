package hermes_test

import (
	"strings"
	"testing"

	"cairn/store/agent/hermes"
	"cairn/store/storetest"
)

func TestAnInstallersTemplateIsNoPersonaUntilItIsEdited(t *testing.T) {
	const template = "# Persona\n\n<!--\nWrite here how the agent should sound.\n-->"
	hermes.AddSoulTemplate(t, template)
	for text, isPersona := range map[string]bool{
		template: false,
		"\ufeff" + strings.ReplaceAll(template, "\n", "\r\n") + "\r\n": false,
		template + "\nBe brief.": true,
	} {
		b := hermes.Identity(storetest.Home(t, map[string]string{"SOUL.md": text}))
		if (b.Text != "") != isPersona || strings.Contains(b.Reason.String(), "holds no persona") == isPersona {
			t.Errorf("%q: got %+v", text, b)
		}
	}
}
