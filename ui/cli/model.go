package cli

import (
	"context"
	"fmt"

	"cairn/store"
	"cairn/store/model"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

// announceModel returns the home's model, having said where text is about to go. A host that no
// setting names is asked about first, once. Call it once in a command, and only if the person asked
// for a model; what completes "Sending …".
func announceModel(ctx context.Context, a *app.App, out *output.Printer, what string) (*model.Client, error) {
	llm, err := model.New(a.Home())
	if err != nil {
		return nil, err
	}
	if llm.NeedsConsent() {
		question := fmt.Sprintf("No provider is set, but there is a key for %s. Send %s there?", llm.Host(), what)
		if err := out.Confirm(ctx, question); err != nil {
			return nil, err
		}
		if err := llm.Allow(ctx); err != nil && !store.Is(err, store.ReadOnly) {
			out.Warn("your answer could not be remembered: " + err.Error())
		}
	}
	out.Announcef("Sending %s to %s (model %s), with secrets removed.", what, llm.Host(), llm.Name())
	return llm, nil
}
