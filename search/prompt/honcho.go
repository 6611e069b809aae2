package prompt

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/guard"
	"cairn/store/honcho"
	"cairn/store/sys/textfmt"
)

const (
	cardWait   = 2 * time.Second
	cardTokens = 1000
)

// Card returns the block of the user's Honcho card, for [Request.Card], and whether Honcho is set up.
// Only if it is does it ask the server, for at most two seconds, sending nothing but the peers' names.
// A failure is a block that is left out, with the reason.
func Card(ctx context.Context, home store.Home) (b agent.Block, setUp bool) {
	b = agent.Block{Name: agent.Honcho, Title: "Honcho"}
	client, err := honcho.Open(home)
	if err != nil {
		b.Reason = agent.Because("not set up", "`cairn honcho setup` adds what Honcho has concluded about the user")
		return b, false
	}
	settings := client.Settings()
	b.Extra = !settings.Provider
	if b.Source = settings.URL; settings.RecallMode == "tools" {
		b.Reason = agent.Because("tools only", "in this recall mode the agent asks Honcho when it needs to")
		return b, true
	}
	ctx, cancel := context.WithTimeout(ctx, cardWait)
	defer cancel()
	cards, err := client.Cards(ctx)
	if err != nil {
		failure := store.Explain(err)
		b.Reason, b.Faulty = agent.Because("unavailable", fmt.Sprintf("%s; %s", failure.Message, failure.Hint)), true
		return b, true
	}
	return cardBlock(b, cards, settings.RecallMode), true
}

// cardBlock joins the facts of both views. It runs the guard on them, since they come from a server.
func cardBlock(b agent.Block, cards []honcho.Card, mode string) agent.Block {
	var seen, lines []string
	tokens, left := 0, 0
	for _, card := range cards {
		for _, fact := range card.Facts {
			verdict := guard.Scan(fact)
			line := "- " + textfmt.OneLine(verdict.Cleaned)
			switch cost := store.Tokens(line); {
			case slices.Contains(seen, line):
			case !verdict.Allowed() || verdict.HiddenByHermes || tokens+cost > cardTokens:
				left++
			default:
				lines, tokens = append(lines, line), tokens+cost
			}
			seen = append(seen, line)
		}
	}
	reason := agent.Because(mode, textfmt.Count(len(lines), "fact", "facts")+" from Honcho's card, beside the memory files")
	if b.Faulty = left > 0; b.Faulty {
		reason = agent.Because(fmt.Sprintf("%d left out", left),
			fmt.Sprintf("the guard refuses them, or they are past the card's %d tokens; `cairn honcho card` shows all", cardTokens))
	} else if len(lines) == 0 {
		reason = agent.Because(agent.CauseEmpty, "Honcho has no card for the user yet")
	}
	if len(lines) == 0 {
		b.Reason = reason
		return b
	}
	return b.Include("## User Peer Card\n"+strings.Join(lines, "\n"), reason)
}
