package plur

import (
	"cmp"
	"errors"
	"math"
	"path/filepath"
	"strings"
	"sync"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/yamldoc"
)

// manifestSchema is what PLUR 0.20 asks of a pack's manifest. It does not load a pack that falls short.
var manifestSchema = sync.OnceValue(func() rule {
	texts := listOf(isText)
	return object("name version", fields{
		"name version description creator license": isText,
		"tags": texts,
		"metadata": object("", fields{
			"id domain": isText, "injection_policy": oneOf("on_match on_request always"), "match_terms": texts,
			"engram_count": between(math.Inf(-1), math.Inf(1)), "provenance": isBool,
		}),
		"x-datacore": object("id injection_policy engram_count", fields{
			"id domain": isText, "injection_policy": oneOf("on_match on_request"), "match_terms": texts,
			"engram_count": whole(0, math.Inf(1)),
		}),
	})
})

// A manifest says when the engrams of a pack enter a prompt.
type manifest struct {
	onRequest  bool     // never: they are only recalled
	matchTerms []string // each one that a prompt holds counts as a hit for all of them
}

// readManifest reads the front matter of the SKILL.md in dir, or else the older manifest.yaml.
// The error says why PLUR would not load the pack.
func readManifest(dir string) (manifest, error) {
	name := "SKILL.md"
	if !files.Exists(filepath.Join(dir, name)) {
		if name = "manifest.yaml"; !files.Exists(filepath.Join(dir, name)) {
			return manifest{}, errors.New("it has no SKILL.md")
		}
	}
	data, err := store.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return manifest{}, err
	}
	text := string(data)
	if name == "SKILL.md" {
		rest, opens := strings.CutPrefix(text, "---\n")
		front, _, closes := strings.Cut(rest, "\n---")
		if text = front; !opens || !closes {
			return manifest{}, errors.New("SKILL.md must begin with front matter, in UTF-8 with LF line ends and no byte-order mark")
		}
	}
	root, err := parseSettings(text)
	if err != nil || root == nil {
		return manifest{}, errors.New("the manifest in " + name + " is not valid YAML")
	}
	if problem := manifestSchema()(root); problem != "" {
		return manifest{}, errors.New("in " + name + ", the manifest " + problem)
	}
	loader := cmp.Or(yamldoc.Field(root, "x-datacore"), yamldoc.Field(root, "metadata"))
	return manifest{onRequest: textAt(loader, "injection_policy") == "on_request", matchTerms: textsAt(loader, "match_terms")}, nil
}

// hits counts the match terms that prompt holds, even inside a word.
func (m manifest) hits(prompt string) (hits float64) {
	for _, term := range m.matchTerms {
		if strings.Contains(strings.ToLower(prompt), strings.ToLower(term)) {
			hits++
		}
	}
	return hits
}
