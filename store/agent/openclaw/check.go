package openclaw

import (
	"maps"
	"os"
	"runtime"
	"slices"

	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/files"
	"cairn/store/memory"
)

// CheckMemory reports a file that OpenClaw cannot decode.
func (Agent) CheckMemory(r *checkup.Report, file memory.File) {
	r.CheckUTF8(file, "save it as UTF-8 in an editor")
}

// CheckHome checks the settings, the record of untrusted memory, and the workspaces of the agents that were not chosen.
func (a Agent) CheckHome(r *checkup.Report) {
	c := readConfig(r.Home)
	if c.err != nil {
		r.Fail("config.settings", "%s cannot be used, so OpenClaw will not start: %s", configFile, c.fault()).
			Hintf("correct it in an editor")
	}
	r.Pass("config.settings", "OpenClaw's settings can be read")
	hasKeys := c.values["models"] != nil || c.values["gateway"] != nil || c.values["channels"] != nil
	if hasKeys && openToOthers(c.paths[0], 0o044) && openToOthers(r.Home.Dir, 0o011) {
		r.Warn("config.mode", "Other users can read %s, where OpenClaw keeps keys and tokens", configFile).
			Hintf("run `chmod 600 %s`", store.ShellQuote(c.paths[0]))
	}
	if err := c.state().err; err != nil {
		r.Unreadable("memory.provenance", stateDatabase, err)
	}
	for _, id := range slices.Sorted(maps.Keys(c.agents)) {
		other := *c
		other.agentID, other.workspace = id, c.workspaceOf(id)
		if other.workspace != c.workspace && slices.ContainsFunc(other.loadStartFiles(), func(f startFile) bool { return f.block().Faulty }) {
			r.Warn("memory.agents", "The agent %s does not get all of its files in %s", id, files.AbbreviateHome(other.workspace)).
				Hintf("run `%s --project %s doctor`", a.Commands(r.Home).Cairn, store.ShellQuote(other.workspace))
		}
	}
}

func openToOthers(path string, bits os.FileMode) bool {
	info, err := os.Stat(path)
	return err == nil && runtime.GOOS != "windows" && info.Mode()&bits != 0
}
