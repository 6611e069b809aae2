package hermes

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"cairn/store"
	"cairn/store/agent"
)

// AddSoulTemplate makes text count as an installer's template until the test ends.
func AddSoulTemplate(t *testing.T, text string) {
	t.Helper()
	known := templateSums
	templateSums = append(slices.Clone(known), fmt.Sprintf("%x", sha256.Sum256([]byte(text))))
	t.Cleanup(func() { templateSums = known })
}

// Identity returns the block for the home's SOUL.md.
func Identity(home store.Home) agent.Block { return newLoader(home, home.Config()).identity(home) }
