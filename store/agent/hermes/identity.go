package hermes

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/memory"
)

const (
	soulFile = "SOUL.md"

	// builtInTokens is the cost of the identity that Hermes falls back on. Its wording is in Hermes's
	// code, and not in the home.
	builtInTokens = 129

	blockedSoul = "[BLOCKED: SOUL.md contained potential prompt injection (%s). Content not loaded.]"
	cutMarker   = "\n\n[...truncated SOUL.md: kept %d+%d of %d chars. The middle is omitted — if you need the full " +
		"instructions, read the complete file with the read_file tool: %s]\n\n"
)

// identity returns SOUL.md as Hermes loads it, or a block without text that stands for its built-in identity.
func identity(home store.Home, config *store.Config) agent.Block {
	b := agent.Block{Name: agent.Identity, Title: soulFile, Source: home.Path(soulFile)}
	dialect := home.Dialect()
	data, err := store.ReadFile(b.Source)
	text := strings.TrimFunc(store.UnixLines(withoutBOM(dialect, string(data))), memory.IsSpace)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return builtIn(b, "built-in: there is no SOUL.md")
	case err != nil:
		b.Faulty = true
		return builtIn(b, "unreadable: "+err.Error())
	case !utf8.Valid(data):
		b.Faulty = true
		return builtIn(b, "undecodable: SOUL.md is not saved as UTF-8")
	case text == "":
		return builtIn(b, "built-in: SOUL.md is empty")
	}

	reason := "always: the agent's identity, which opens the prompt"
	if threats := dialect.Scanner.SoulThreats(text); len(threats) > 0 {
		reason, b.Faulty = "hidden: "+dialect.Scanner.SoulHiddenReason(text)+", so a notice replaces the whole file", true
		text = fmt.Sprintf(blockedSoul, strings.Join(threats, ", "))
	} else if limit := soulLimit(config); utf8.RuneCountInString(text) > limit {
		b.Faulty = true
		reason = fmt.Sprintf("cut: the file is over %d characters, so its middle is left out; shorten it, or raise context_file_max_chars", limit)
		text = cutMiddle(text, limit, b.Source)
	}
	return b.Include(text, reason)
}

func builtIn(b agent.Block, why string) agent.Block {
	b.Title, b.Included, b.Tokens = "Identity", true, builtInTokens
	b.Reason = why + ", so Hermes uses its own short identity, which is counted here but not shown"
	return b
}

// soulLimit returns how many characters of SOUL.md are loaded whole. Hermes can ask a provider for the
// size of its model's window; cairn knows it only from the configuration.
func soulLimit(config *store.Config) int {
	const key, least, most = "context_file_max_chars", 20_000, 500_000
	if limit := config.Int(key, 0); limit > 0 && !config.IsText(key) {
		return limit
	}
	return min(max(int(float64(config.Int("model.context_length", 0))*4*0.06), least), most)
}

func cutMiddle(text string, limit int, path string) string {
	runes, head, tail := []rune(text), int(float64(limit)*0.7), int(float64(limit)*0.2)
	return string(runes[:head]) + fmt.Sprintf(cutMarker, head, tail, len(runes), path) + string(runes[len(runes)-tail:])
}
