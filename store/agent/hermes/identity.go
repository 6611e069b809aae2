package hermes

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/memory"
)

const (
	soulFile = "SOUL.md"

	// builtInTokens is the cost of the identity that Hermes falls back on. Its wording is in Hermes's
	// code, and not in the home.
	builtInTokens = 129
)

// templateSums are the SHA-256 sums of the two texts, a heading and a comment, that old installers wrote to SOUL.md.
// Hermes overwrites a file that is exactly one of them.
var templateSums = []string{
	"82fa3438d86f8b95c6e96be89d853c8b561b3e6973ed61c90e70e0231dd24a7e",
	"6bc146a50e8fe3bd555e89a77e93af1f781cece8cf549f0d7a02ee2389811c72",
}

func isTemplate(text string) bool {
	text = strings.TrimFunc(strings.TrimLeft(text, "\ufeff"), memory.IsSpace)
	return slices.Contains(templateSums, fmt.Sprintf("%x", sha256.Sum256([]byte(text))))
}

// identity returns SOUL.md as Hermes loads it, or a block without text that stands for its built-in identity.
func (l loader) identity(home store.Home) agent.Block {
	b := agent.Block{Name: agent.Identity, Title: soulFile, Source: home.Path(soulFile)}
	text := l.read(&b)
	switch {
	case b.Faulty:
		return builtIn(b, b.Reason.Cause, b.Reason.Explanation+", so Hermes uses")
	case text == "":
		return builtIn(b, "built-in", b.Reason.Explanation+", so Hermes uses")
	case isTemplate(text):
		return builtIn(b, "built-in", "SOUL.md is an old installer's template and holds no persona, so Hermes replaces it with its default,")
	}
	b = b.Include(text, agent.Because("always", "the agent's identity, which opens the prompt"))
	if scansSoul(home) {
		b = l.scan(b, soulFile)
	}
	return l.cut(b, soulFile, b.Source)
}

func builtIn(b agent.Block, cause, why string) agent.Block {
	b.Title, b.Included, b.Tokens = "Identity", true, builtInTokens
	b.Reason = agent.Because(cause, why+" its own short identity, which is counted here but not shown")
	return b
}

// scansSoul reports whether Hermes's scan can hide SOUL.md. A Hermes that trusts the owner's file still scans one
// that came with a distributed profile.
func scansSoul(home store.Home) bool {
	if !home.Dialect().TrustsSoul {
		return true
	}
	data, err := store.ReadFile(home.Path("distribution.yaml"))
	if err != nil {
		return false
	}
	var manifest struct {
		Owned []string `yaml:"distribution_owned"` // everything, if empty
	}
	return yaml.Unmarshal(data, &manifest) != nil || len(manifest.Owned) == 0 || slices.Contains(manifest.Owned, soulFile)
}
