package plur_test

import (
	"strings"
	"testing"

	"cairn/store/plur"
	"cairn/store/storetest"
)

const packHead = "---\nname: p\nversion: 1.0.0\n"

// packCases gives, for a pack whose one engram is about errors, whether it is loaded and whether it enters each prompt.
var packCases = map[string]struct {
	file, manifest            string
	loaded, byWord, byItsTerm bool
}{
	"no policy":   {"SKILL.md", packHead + "---\n", true, true, false},
	"match terms": {"SKILL.md", packHead + "metadata: {match_terms: [GoLang]}\n---\n", true, true, true},
	"always":      {"SKILL.md", packHead + "metadata: {injection_policy: always}\n---\n", true, true, false},
	"on request":  {"SKILL.md", packHead + "metadata: {injection_policy: on_request, match_terms: [golang]}\n---\n", true, false, false},
	"the older key wins": {
		"SKILL.md", packHead + "metadata: {}\nx-datacore: {id: p, injection_policy: on_request, engram_count: 1}\n---\n", true, false, false,
	},
	"the older file":     {"manifest.yaml", "name: p\nversion: '1'\n", true, true, false},
	"no manifest":        {file: "README.md", manifest: packHead + "---\n"},
	"no front matter":    {file: "SKILL.md", manifest: "A pack\n"},
	"a numeric version":  {file: "SKILL.md", manifest: "---\nname: p\nversion: 1.0\n---\n"},
	"an unknown policy":  {file: "SKILL.md", manifest: packHead + "metadata: {injection_policy: never}\n---\n"},
	"Windows line ends":  {file: "SKILL.md", manifest: strings.ReplaceAll(packHead+"---\n", "\n", "\r\n")},
	"a byte-order mark":  {file: "SKILL.md", manifest: "\ufeff" + packHead + "---\n"},
	"older key, no id":   {file: "SKILL.md", manifest: packHead + "x-datacore: {injection_policy: on_match}\n---\n"},
	"empty front matter": {file: "SKILL.md", manifest: "---\n\n---\n"},
}

// addPacks installs a pack for each case, and returns the ids of their engrams by the case's name.
func (r rig) addPacks() map[string]string {
	ids := map[string]string{}
	for name, c := range packCases {
		slug := strings.NewReplacer(" ", "-", ",", "").Replace(name)
		storetest.Write(r.t, r.path("packs/"+slug+"/"+c.file), c.manifest)
		storetest.Write(r.t, r.path("packs/"+slug+"/engrams.yaml"), "engrams:\n"+entry(slug+"-1", "global", "Wrap errors."))
		ids[name] = "ENG-" + slug + "-1"
	}
	return ids
}

func TestPackManifestDecidesWhatIsInjected(t *testing.T) {
	r := newRig(t, nil)
	ids := r.addPacks()
	recalled, err := r.Recall(t.Context(), plur.Query{Text: "errors", Limit: 50})
	check(t, err)
	for name, id := range ids {
		c, slug := packCases[name], strings.TrimPrefix(id, "ENG-")
		same(t, name+": recalled", strings.Contains(names(recalled.Engrams), slug), c.loaded)
		same(t, name+": warned of", strings.Contains(strings.Join(r.all().Warnings, "\n"), "pack:"+strings.TrimSuffix(slug, "-1")), !c.loaded)
		same(t, name+": with no prompt", strings.Contains(r.inject("", "", 0).Text, id), c.byWord)
		same(t, name+": by a word", strings.Contains(r.inject("errors", "", 0).Text, id), c.byWord)
		same(t, name+": by a term", strings.Contains(r.inject("about golang", "", 0).Text, id), c.byItsTerm)
	}
}

func TestPLURInjectsTheSamePacks(t *testing.T) {
	r := peerRig(t)
	ids := r.addPacks()
	results := r.peer(call{"inject", "errors"}, call{"inject", "about golang"})
	for name, id := range ids {
		same(t, name+": by a word", strings.Contains(string(results[0]), id), packCases[name].byWord)
		same(t, name+": by a term", strings.Contains(string(results[1]), id), packCases[name].byItsTerm)
	}
}
