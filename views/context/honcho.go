package context

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/search/prompt"
)

// card is Honcho's block, which is fetched apart so that the others never wait for a server.
type card struct {
	block   prompt.Block // the last answer
	fetches int          // so that a late answer loses
	cancel  context.CancelFunc
}

type cardMsg struct {
	seq   int
	block prompt.Block
}

func newCard() card {
	return card{block: prompt.Block{Name: prompt.Honcho, Title: "Honcho", Reason: "waiting: the card has been asked for"}, cancel: func() {}}
}

func (t *tab) fetchCard() tea.Cmd {
	t.card.cancel()
	ctx, cancel := context.WithCancel(t.env.Ctx)
	t.card.fetches, t.card.cancel = t.card.fetches+1, cancel
	home, seq := t.env.Home, t.card.fetches
	return func() tea.Msg {
		defer cancel()
		block, _ := prompt.Card(ctx, home)
		return cardMsg{seq, block}
	}
}

func (t *tab) tookCard(msg cardMsg) tea.Cmd {
	if msg.seq != t.card.fetches || msg.block == t.card.block {
		return nil
	}
	costs := t.card.block.Included || msg.block.Included
	if t.card.block = msg.block; costs {
		return t.load()
	}
	t.showCard()
	t.layOut()
	return nil
}

// showCard brings up to date a row that takes no room, which needs no second reading of the rest.
func (t *tab) showCard() {
	for i, b := range t.next.Blocks {
		if b.Name == prompt.Honcho && b.Tokens+t.card.block.Tokens == 0 {
			t.next.Blocks[i] = t.card.block
		}
	}
}
