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
	".env", ".op.env", "auth.json", "honcho.json", "cairn/honcho.json", ".anthropic_oauth.json", "mcp-tokens",
	"agent/auth.json", "agent/.env", ".credentials.json",
}

// checkModes warns of a credentials file if its own mode is open, since copies keep the mode. It warns of
// other files only if another user can also enter the folders above them.
func (r *run) checkModes() {
	const name = "home.modes"
	if runtime.GOOS == "windows" {
		return // Windows uses access control lists, which modes do not show
	}
	others := fs.FileMode(0o077)
	if _, err := os.Stat(r.Home.Path(".managed")); err == nil || r.Home.Env().Get("HERMES_HOME_MODE") != "" {
		others = 0o007 // such a home is shared with its group on purpose
	}
	warnMode := func(file, what string) {
		mode := modeOf(r.Home, file)
		change := checkup.ModeChange{Path: file, Before: mode, After: mode &^ others}
		f := r.Warn(name, "%s, and is open to other users (mode %04o)", what, mode.Perm()).
			Hintf("in the home, run `chmod %o %s`", change.After.Perm(), store.ShellQuote(file))
		if checkup.InHome(r.Home, file) {
			f.Offer(checkup.Fix{Mode: &change}, "Change the mode of %s from %04o to %04o", displayName(file), mode.Perm(), change.After.Perm())
		}
	}
	for _, file := range slices.Concat(credentialFiles, r.configsWithSecrets()) {
		if modeOf(r.Home, file)&others&0o066 != 0 {
			warnMode(file, file+" holds credentials")
		}
	}
	if r.Home.Layout().Guest { // the agent chooses the modes of the rest, and a project's files are there to be shared
		r.Pass(name, "Other users cannot read credentials")
		return
	}
	for _, target := range r.mem.Targets() {
		if file := r.relative(r.mem.Path(target)); r.readableByOthers(file, others) || modeOf(r.Home, file)&0o002 != 0 {
			warnMode(file, file+" holds memory")
		}
	}
	private := memory.Distinct([]string{"state.db", "memories", "sessions", "cairn", r.Home.Layout().Workspace})
	if slices.ContainsFunc(private, func(file string) bool { return r.readableByOthers(file, others) }) {
		warnMode(".", "The home holds memory or conversations")
	}
	r.Pass(name, "Other users cannot read credentials, memory or conversations")
}

// isOpenToOthers reports whether a mode lets in anyone but the owner, on a system where modes say so.
func isOpenToOthers(mode fs.FileMode) bool { return runtime.GOOS != "windows" && mode&0o077 != 0 }

func displayName(file string) string {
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

// readableByOthers reports whether one of others may read a file, and enter each folder from the home to it.
func (r *run) readableByOthers(file string, others fs.FileMode) bool {
	readers := modeOf(r.Home, file) & others & 0o044 >> 2
	for dir := file; dir != "."; {
		dir = path.Dir(dir)
		readers &= modeOf(r.Home, dir)
	}
	return readers != 0
}

func (r *run) configsWithSecrets() []string {
	secrets := r.Home.Secrets()
	return slices.DeleteFunc([]string{"config.yaml", "cairn/config.yaml"}, func(file string) bool {
		text, _ := store.ReadText(r.Home.Path(file)) // its own check reports a failure
		var settings strings.Builder
		for line := range strings.Lines(text.Text) {
			if !strings.HasPrefix(strings.TrimSpace(line), "#") {
				settings.WriteString(line)
			}
		}
		return !secrets.Holds(settings.String())
	})
}

func (r *run) checkJournal() {
	const name = "home.journal"
	scopes, err := os.ReadDir(r.Home.Own("journal"))
	if err != nil && !os.IsNotExist(err) {
		r.Unreadable(name, "cairn/journal", err)
	}
	total := 0
	for _, scope := range slices.DeleteFunc(scopes, func(entry fs.DirEntry) bool { return !entry.IsDir() }) {
		folder := "cairn/journal/" + scope.Name()
		records, skipped, err := r.Home.Journal(scope.Name())
		if total += len(records); err != nil {
			r.Unreadable(name, folder, err)
		} else if len(skipped) > 0 {
			r.Warn(name, "%s has %s damaged or from a newer cairn, which undo and history pass over", folder, english.Plural(len(skipped), "record that is", "records that are")).
				Hintf("upgrade cairn; if they stay, move that folder aside, which forgets the changes in it")
		}
	}
	if _, err := r.mem.Purged(); err != nil {
		r.Warn(name, "cairn/purged.json is damaged, or from a newer cairn").
			Hintf("upgrade cairn, or delete that file and purge again what conversations still hold")
	}
	r.Pass(name, "cairn's journal is sound, and holds %s", english.Plural(total, "record", "records"))
}
