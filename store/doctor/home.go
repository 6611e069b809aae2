package doctor

import (
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/memory"
)

// credentialFiles are the files in which an agent keeps its keys.
var credentialFiles = []string{
	".env",
	".op.env",
	"auth.json",
	"honcho.json",
	"cairn/honcho.json",
	".anthropic_oauth.json",
	"mcp-tokens",
	"agent/auth.json",
	"agent/.env",
}

// checkModes judges a credential by its own mode, which goes with any copy of it, and everything
// else by whether another user can really reach it.
func (e *exam) checkModes() {
	const name = "home.modes"
	if runtime.GOOS == "windows" {
		return // access is by lists there, which modes do not show
	}
	others := fs.FileMode(0o077)
	if _, err := os.Stat(e.Home.Path(".managed")); err == nil || e.Home.Env().Get("HERMES_HOME_MODE") != "" {
		others = 0o007 // such a home is shared with its group on purpose
	}
	tighten := func(file, what string) {
		mode := modeOf(e.Home, file)
		f := e.Warn(name, "%s, and is open to other users (mode %04o)", what, mode.Perm()).
			Hintf("in the home, run `chmod %o %s`", (mode &^ others).Perm(), store.ShellWord(file))
		if checkup.InHome(e.Home, file) {
			f.Offer(
				checkup.Fix{Mode: &checkup.ModeChange{Path: file, Before: mode, After: mode &^ others}},
				"Change the mode of %s from %04o to %04o",
				placeName(file),
				mode.Perm(),
				(mode &^ others).Perm(),
			)
		}
	}
	for _, file := range slices.Concat(credentialFiles, e.configsWithSecrets()) {
		if modeOf(e.Home, file)&others&0o066 != 0 {
			tighten(file, file+" holds credentials")
		}
	}
	for _, target := range memory.Targets() {
		if file := e.relative(e.memory.Path(target)); e.exposed(file, others) || modeOf(e.Home, file)&0o002 != 0 {
			tighten(file, file+" holds memory")
		}
	}
	private := []string{"state.db", "memories", "sessions", "cairn", store.SeroWorkspace}
	if slices.ContainsFunc(private, func(file string) bool { return e.exposed(file, others) }) {
		tighten(".", "The home holds memory or conversations")
	}
	e.Pass(name, "Other users cannot read credentials, memory or conversations")
}

func placeName(file string) string {
	if file == "." {
		return "the home"
	}
	return file
}

// modeOf returns the mode of a file, or 0 if there is none.
func modeOf(home store.Home, file string) fs.FileMode {
	info, err := os.Stat(home.Path(file))
	if err != nil {
		return 0
	}
	return info.Mode()
}

// exposed reports whether one of others may read a file, and enter each folder from the home to it.
func (e *exam) exposed(file string, others fs.FileMode) bool {
	readers := modeOf(e.Home, file) & others & 0o044 >> 2
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		readers &= modeOf(e.Home, dir)
	}
	return readers != 0
}

func (e *exam) configsWithSecrets() []string {
	secrets := e.Home.Secrets()
	return slices.DeleteFunc([]string{"config.yaml", "cairn/config.yaml"}, func(file string) bool {
		text, _ := store.ReadText(e.Home.Path(file)) // its own check reports a failure
		var settings strings.Builder
		for line := range strings.Lines(text.Text) {
			if !strings.HasPrefix(strings.TrimSpace(line), "#") {
				settings.WriteString(line)
			}
		}
		return !secrets.Holds(settings.String())
	})
}

func (e *exam) checkJournal() {
	const name = "home.journal"
	scopes, err := os.ReadDir(e.Home.Own("journal"))
	if err != nil && !os.IsNotExist(err) {
		e.Unreadable(name, "cairn/journal", err)
	}
	total := 0
	for _, scope := range slices.DeleteFunc(scopes, func(entry fs.DirEntry) bool { return !entry.IsDir() }) {
		folder := "cairn/journal/" + scope.Name()
		records, skipped, err := e.Home.Journal(scope.Name())
		if total += len(records); err != nil {
			e.Unreadable(name, folder, err)
		} else if len(skipped) > 0 {
			e.Warn(name, "%s has %s damaged or from a newer cairn, which undo and history pass over", folder, english.Plural(len(skipped), "record that is", "records that are")).
				Hintf("upgrade cairn; if they stay, move that folder aside, which forgets the changes in it")
		}
	}
	if _, err := e.memory.Purged(); err != nil {
		e.Warn(name, "cairn/purged.json is damaged, or from a newer cairn").
			Hintf("upgrade cairn, or delete that file and purge again what conversations still hold")
	}
	e.Pass(name, "cairn's journal is sound, and holds %s", english.Plural(total, "record", "records"))
}
