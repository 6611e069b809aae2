package cli

import (
	"context"
	"fmt"

	"cairn/search/assist"
	"cairn/store"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

// announceModel returns the home's model, having said where text is about to go. A host that no
// setting names is asked about first, once. Call it once in a command, and only if the person asked
// for a model; what completes "Sending …".
func announceModel(ctx context.Context, a *app.App, out *output.Printer, what string) (*assist.Model, error) {
	model, err := assist.NewModel(a.Home())
	if err != nil {
		return nil, err
	}
	if model.NeedsConsent() {
		question := fmt.Sprintf("No provider is set, but there is a key for %s. Send %s there?", model.Host(), what)
		if err := out.Confirm(ctx, question); err != nil {
			return nil, err
		}
		if err := model.Allow(ctx); err != nil && !store.Is(err, store.ReadOnly) {
			out.Warn("your answer could not be remembered: " + err.Error())
		}
	}
	out.Announcef("Sending %s to %s (model %s), with secrets removed.", what, model.Host(), model.Name())
	return model, nil
}
