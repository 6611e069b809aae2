package context

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/search/prompt"
	"cairn/store/agent"
)

func (t *tab) fetchCard() tea.Cmd {
	return t.cardLoader.Start(t.env.Ctx, func(ctx context.Context) (agent.Block, error) {
		block, _ := prompt.Card(ctx, t.env.Home)
		return block, nil
	})
}

func (t *tab) onCard(card agent.Block) tea.Cmd {
	changesBudget := t.card.Included || card.Included
	if t.card = card; changesBudget {
		return t.load()
	}
	t.showCard()
	t.layout()
	return nil
}

// showCard updates Honcho's row in place if it costs no tokens, since the other blocks are then unaffected.
func (t *tab) showCard() {
	for i, b := range t.next.Blocks {
		if b.Name == agent.Honcho && b.Tokens+t.card.Tokens == 0 {
			t.next.Blocks[i] = t.card
		}
	}
}
