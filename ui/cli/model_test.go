package cli

import (
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/model/modeltest"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func TestTheDemoUsesOnlyAnEndpointGivenToCairnAndNamesIt(t *testing.T) {
	modeltest.Isolate(t)
	server := modeltest.Start(t)
	t.Setenv("OPENROUTER_BASE_URL", server.URL)
	t.Setenv("OPENROUTER_API_KEY", "present")
	var a app.App
	if err := a.Open(t.Context(), app.Options{Demo: true}); err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	var stderr strings.Builder
	c := env{&a, &output.Printer{Err: &stderr, JSON: true}}
	if _, err := c.announceModel(t.Context(), "3 entries"); !store.Is(err, store.Unsupported) {
		t.Errorf("an endpoint was guessed: %v", err)
	}
	t.Setenv("CAIRN_MODEL_BASE_URL", server.URL)
	if _, err := c.announceModel(t.Context(), "3 entries"); err != nil || !strings.Contains(stderr.String(), "3 entries to "+server.Host) {
		t.Errorf("said %q, %v", stderr.String(), err)
	}
}
