package doctor

import (
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/honcho"
	"cairn/store/plur"
)

// checkEngrams says nothing unless there is a store of engrams.
func (e *exam) checkEngrams() {
	const name = "engrams.store"
	engrams, err := plur.Locate(e.Home, "")
	if err != nil {
		e.warn(name, "The place of the engram store is not a folder").next("correct PLUR_PATH, or move ~/.plur aside")
		return
	}
	if !engrams.Exists() {
		return
	}
	all, err := engrams.List(plur.Filter{All: true})
	if err != nil {
		e.fail(name, "The engram store cannot be read: %s", cause(err)).
			next("`cairn engrams list` says where; correct the file, or restore it from a backup")
	}
	for _, record := range all.Invalid {
		e.warn(name, "Record %d of %s is not a valid engram, so PLUR quarantines it", record.Record, filepath.Base(record.Path)).
			next("`cairn engrams list` says why; correct it in an editor")
	}
	if len(all.Warnings) > 0 && !e.found(name) {
		e.warn(name, "A pack, a further store or a setting of PLUR's cannot be used").next("`cairn engrams list` says which")
	}
	if episodes, err := engrams.Episodes(""); err != nil || len(episodes.Warnings) > 0 {
		status := store.StatusWarn
		if err != nil {
			status = store.StatusFail
		}
		e.add(name, status, "Not all of PLUR's episodes can be read").
			next("`cairn engrams episodes` says why; correct the file, or restore it from a backup")
	}
	e.pass(name, "The engram store is sound, and holds %s", english.Plural(len(all.Engrams), "engram", "engrams"))
}

// honchoFaults pairs words of a reason or a warning, which may quote the settings, with what to say instead.
// The last pair takes any other, so that no change of wording loses a finding.
var honchoFaults = [][2]string{
	{"neither a key nor a base URL", "Honcho is chosen, but has neither a key nor a base URL"},
	{"switched off", "Honcho is chosen, but honcho.json switches it off"},
	{"not an http or https address", "Honcho's base URL is not an http or https address"},
	{"has characters other than", "Honcho's workspace has characters other than letters, digits, - and _"},
	{"an address that Hermes does not use", "Honcho's settings name an address in a place where Hermes does not look"},
	{"", "A file of Honcho's settings cannot be used"},
}

// checkHoncho says nothing unless Honcho has been chosen. It contacts no server.
func (e *exam) checkHoncho() {
	const name = "honcho.settings"
	s := honcho.Load(e.Home)
	if !s.Provider && s.OwnFile == "" && e.mode("cairn/honcho.json") == 0 {
		return
	}
	said := map[string]bool{}
	for _, words := range append(s.Warnings, s.Reason) {
		if fault := reworded(honchoFaults, words); words != "" && !said[fault] {
			said[fault] = true
			e.warn(name, "%s", fault).next("`cairn honcho status` says more; correct the file, or run `cairn honcho setup`")
		}
	}
	if s.SetUp && s.Peer == "" {
		e.warn(name, "Honcho's settings do not say which peer you are").next("run `cairn honcho setup --peer NAME`")
	}
	e.pass(name, "Honcho's settings are usable; its server was not contacted")
}

// reworded returns the fixed words of the first pair whose key text holds.
func reworded(pairs [][2]string, text string) string {
	for _, pair := range pairs {
		if strings.Contains(text, pair[0]) {
			return pair[1]
		}
	}
	return ""
}
