package cli

import (
	"context"
	"fmt"

	"cairn/store"
	"cairn/store/model"
)

// announceModel returns the home's model, having said where text is about to go. A host that no
// setting names is asked about first, once. Call it once in a command, and only if the user asked
// for a model; what completes "Sending …".
func (c env) announceModel(ctx context.Context, what string) (*model.Client, error) {
	llm, err := model.New(c.app.Home())
	if err != nil {
		return nil, err
	}
	if llm.NeedsConsent() {
		question := fmt.Sprintf("No provider is set, but there is a key for %s. Send %s there?", llm.Host(), what)
		if err := c.out.Confirm(ctx, question); err != nil {
			return nil, err
		}
		if err := llm.Allow(ctx); err != nil && !store.Is(err, store.ReadOnly) {
			c.out.Warn("your answer could not be remembered: " + err.Error())
		}
	}
	c.out.Announcef("Sending %s to %s (model %s), with secrets removed.", what, llm.Host(), llm.Name())
	return llm, nil
}
