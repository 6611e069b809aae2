package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"cairn/themes"
	"cairn/ui"
	"cairn/ui/internal/term/background"
	"cairn/views"
)

// colorDeadline is how long a terminal that answers no query at all delays the first frame.
const colorDeadline = 150 * time.Millisecond

// openInterface runs the terminal interface, beginning at start.
func (r *root) openInterface(ctx context.Context, start views.Goto) error {
	opts := ui.Options{Home: r.app.Home(), Demo: r.app.Demo(), Start: start, Version: r.version}
	if r.out.ThemeName == themes.Auto {
		answer := background.Ask(r.out.In, r.out.Out, colorDeadline)
		opts.Filter = answer.Filter
		switch {
		case answer.Light:
			r.out.ThemeName = themes.Light
		case answer.Known:
			r.out.ThemeName = themes.Dark
		}
	}
	opts.Theme, opts.Warnings = r.out.Theme(), r.out.TakeWarnings()
	return ui.Run(ctx, r.out.In, r.out.Out, opts)
}

// themeName returns the theme that was asked for: by --theme, else by NO_COLOR, else in cairn's
// configuration.
func (r *root) themeName() themes.Name {
	flag := themes.Name(r.theme)
	switch {
	case flag != "" && flag != themes.Auto:
		return flag
	case os.Getenv("NO_COLOR") != "":
		return themes.Mono
	case flag == themes.Auto:
		return flag
	}
	name, err := themes.Parse(strings.ToLower(r.app.Settings().String("theme", string(themes.Auto))))
	if err != nil {
		r.out.Warn(fmt.Sprintf("%s: %v; choose auto, dark, light or mono", r.app.Home().Own("config.yaml"), err))
		return themes.Auto
	}
	return name
}
