package model

import (
	"context"
	"slices"
	"strings"

	"cairn/store"
)

// agreedHosts is the file that lists, one per line, the inferred hosts that the user has agreed to.
const agreedHosts = "cairn/model-hosts"

// NeedsConsent reports whether the host was inferred from an API key and the user has not yet agreed to it.
func (m *Client) NeedsConsent() bool {
	if !m.guessed {
		return false
	}
	text, _ := store.ReadText(m.home.Path(agreedHosts)) // an unreadable list counts as empty
	return !slices.Contains(strings.Fields(text.Text), m.Host())
}

// Allow remembers that the user has agreed to the host. Its errors are those of [store.Home.Update].
func (m *Client) Allow(ctx context.Context) error {
	return m.home.Update(ctx, "model-hosts", []string{agreedHosts}, func(tx *store.Tx) error {
		data, err := tx.Read(agreedHosts)
		if err != nil {
			return err
		}
		tx.Summary = "Allow the model at " + m.Host()
		return tx.Write(agreedHosts, []byte(strings.Join(append(strings.Fields(store.Decode(data).Text), m.Host()), "\n")+"\n"))
	})
}
