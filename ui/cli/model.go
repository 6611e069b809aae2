package cli

import (
	"cairn/search/assist"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

// announceModel returns the home's model, having said where text is about to go. Call it once in a
// command, and only if the person asked for a model; what completes "Sending …".
func announceModel(a *app.App, out *output.Printer, what string) (*assist.Model, error) {
	model, err := assist.NewModel(a.Home())
	if err != nil {
		return nil, err
	}
	out.Announcef("Sending %s to %s (model %s), with secrets removed.", what, model.Host(), model.Name())
	return model, nil
}
