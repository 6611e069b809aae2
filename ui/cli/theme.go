package cli

import (
	"fmt"
	"os"
	"strings"

	"cairn/themes"
)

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
