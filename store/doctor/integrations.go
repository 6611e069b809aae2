package doctor

import (
	"path/filepath"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/honcho"
	"cairn/store/plur"
)

// checkEngrams checks the engram store, if there is one.
func (r *run) checkEngrams() {
	const name = "engrams.store"
	engrams, err := plur.Locate(r.Home, "")
	if err != nil {
		r.Warn(name, "The place of the engram store is not a folder").Hintf("correct PLUR_PATH, or move ~/.plur aside")
		return
	}
	if !engrams.Exists() {
		return
	}
	all, err := engrams.List(plur.Filter{All: true})
	if err != nil {
		r.Fail(name, "The engram store cannot be read: %s", checkup.Cause(err)).
			Hintf("`cairn engrams list` says where; correct the file, or restore it from a backup")
	}
	for _, record := range all.Invalid {
		r.Warn(name, "Record %d of %s is not a valid engram, so PLUR quarantines it", record.Record, filepath.Base(record.Path)).
			Hintf("`cairn engrams list` says why; correct it in an editor")
	}
	if len(all.Warnings) > 0 && !r.HasFault(name) {
		r.Warn(name, "A pack, a further store or a setting of PLUR's cannot be used").Hintf("`cairn engrams list` says which")
	}
	if episodes, err := engrams.Episodes(""); err != nil || len(episodes.Warnings) > 0 {
		status := store.StatusWarn
		if err != nil {
			status = store.StatusFail
		}
		r.Add(name, status, "Not all of PLUR's episodes can be read").
			Hintf("`cairn engrams episodes` says why; correct the file, or restore it from a backup")
	}
	r.Pass(name, "The engram store is sound, and holds %s", english.Plural(len(all.Engrams), "engram", "engrams"))
}

// honchoFaults describes each fault of Honcho's settings. Honcho's own messages may quote the settings.
var honchoFaults = map[store.ProblemCode]string{
	honcho.NoServer:     "Honcho is chosen, but has neither a key nor a base URL",
	honcho.Disabled:     "Honcho is chosen, but honcho.json switches it off",
	honcho.BadURL:       "Honcho's base URL is not an http or https address",
	honcho.BadWorkspace: "Honcho's workspace has characters other than letters, digits, - and _",
	honcho.IgnoredURL:   "Honcho's settings name an address in a place where Hermes does not look",
}

// checkHoncho checks Honcho's settings, if Honcho has been chosen. It contacts no server.
func (r *run) checkHoncho() {
	const name = "honcho.settings"
	s := honcho.Load(r.Home)
	if !s.Provider && s.OwnFile == "" && modeOf(r.Home, "cairn/honcho.json") == 0 {
		return
	}
	const hint = "`cairn honcho status` says more; correct the file, or run `cairn honcho setup`"
	fault, known := honchoFaults[s.Fault]
	if len(s.Warnings) > 0 || s.Reason != "" && !known {
		r.Warn(name, "A file of Honcho's settings cannot be used").Hintf(hint)
	}
	if known {
		r.Warn(name, "%s", fault).Hintf(hint)
	}
	if s.SetUp && s.Peer == "" {
		r.Warn(name, "Honcho's settings do not say which peer you are").Hintf("run `cairn honcho setup --peer NAME`")
	}
	r.Pass(name, "Honcho's settings are usable; its server was not contacted")
}
