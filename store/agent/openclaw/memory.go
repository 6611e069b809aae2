package openclaw

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/doctor/checkup"
	"cairn/store/files"
	"cairn/store/memory"
	"cairn/store/sys/jstext"
)

const (
	agentsFile    = "AGENTS.md"
	soulFile      = "SOUL.md"
	userFile      = "USER.md"
	bootstrapFile = "BOOTSTRAP.md"
	memoryFile    = "MEMORY.md"
	notesDir      = "memory"

	unit         = "characters"
	fileLimit    = 20_000
	userLimit    = 4_000
	totalLimit   = 60_000
	leastRoom    = 64 // with less, OpenClaw sends no more files
	maxFileBytes = 2 << 20

	noRoom = "the files before it use up agents.defaults.bootstrapTotalMaxChars"
)

// startFiles are sent to each session, and spend the budget, in this order.
var startFiles = []string{agentsFile, soulFile, "IDENTITY.md", userFile, bootstrapFile, memoryFile}

// otherFiles are in the workspace, and are not sent.
var otherFiles = []struct{ pattern, reason string }{
	{notesDir + "/**/*.md", "OpenClaw finds it through memory_search"},
	{"users/*/" + userFile, "OpenClaw sends it only in that person's sessions"},
	{"{TOOLS,HEARTBEAT,BOOT,DREAMS}.md", "OpenClaw does not send it, but can open it"},
}

// startFile is one of startFiles, as the next session finds it.
type startFile struct {
	name, path string
	missing    bool
	skipped    agent.Reason // why it is left out, whatever its size
	faulty     bool         // that is not its owner's choice
	sent       excerpt

	limit, total  int // its own, and that of all the files
	before, after int // what the other files take of total
}

// loadStartFiles spends the budget as OpenClaw does.
func (c *config) loadStartFiles() []startFile {
	all, spent := make([]startFile, len(startFiles)), 0
	for i, name := range startFiles {
		f := &all[i]
		f.name, f.path, f.before = name, filepath.Join(c.workspace, name), spent
		f.limit, f.total = positiveOr(c.setting("bootstrapMaxChars"), fileLimit), positiveOr(c.setting("bootstrapTotalMaxChars"), totalLimit)
		if name == userFile {
			f.limit = min(f.limit, userLimit)
		}
		data, err := files.Read(f.path)
		f.missing = errors.Is(err, fs.ErrNotExist)
		f.skipped, f.faulty = c.whySkipped(*f, err)
		switch {
		case f.skipped.Cause != "":
		case !f.missing:
			f.sent, _ = f.read(data)
		case i < slices.Index(startFiles, userFile):
			f.sent.text = jstext.Head("[MISSING] Expected at: "+f.path, f.total-spent)
		}
		spent += jstext.Len(f.sent.text)
	}
	for i := range all {
		all[i].after = spent - all[i].before - jstext.Len(all[i].sent.text)
	}
	return all
}

// whySkipped says why OpenClaw leaves out a file, which reading failed on with err, if it did.
func (c *config) whySkipped(f startFile, err error) (why agent.Reason, faulty bool) {
	switch info, _ := os.Lstat(f.path); {
	case c.setting("contextInjection") == "never":
		return agent.Because(agent.CauseOff, "contextInjection is \"never\" in "+configFile), false
	case f.missing:
	case err != nil:
		return agent.Because("unreadable", checkup.Cause(err)), true
	case info != nil && info.Mode()&fs.ModeSymlink != 0:
		return agent.Because("a link", "OpenClaw refuses a file that is a symbolic link"), true
	case f.name == bootstrapFile && c.state().setUp:
		return agent.Because("set up", "OpenClaw sends it only until set-up ends"), false
	case (f.name == memoryFile || f.name == userFile) && c.state().untrusted[f.name]:
		return agent.Because("untrusted", "OpenClaw marked it as untrusted when the agent wrote it, and an edit does not lift the mark"), true
	}
	return agent.Reason{}, false
}

// read returns what would be sent if the file held data, or why none of it would.
func (f startFile) read(data []byte) (sent excerpt, skipped string) {
	room := f.total - f.before
	switch sent = fit(f.name, data, min(f.limit, max(room, leastRoom))); {
	case len(data) > maxFileBytes:
		return excerpt{size: sent.size}, "OpenClaw reads no file over 2 MiB"
	case room < leastRoom && sent.size > 0:
		return excerpt{size: sent.size}, noRoom
	}
	return sent, ""
}

func (f startFile) measure(data []byte) memory.Reading {
	sent, skipped := f.read(data)
	meters := []memory.Meter{{Unit: unit, Used: sent.size, Limit: f.limit}}
	if shared := f.before + f.after; f.total-shared < f.limit {
		meters = slices.Insert(meters, 0, memory.Meter{Unit: unit, Used: sent.size, Limit: f.total, Shared: shared})
	}
	return memory.Reading{Meters: meters, Gap: sent.gap, Skipped: skipped}
}

// Memory describes the chosen agent's workspace: the files that each session gets, then those that it can open.
func (Agent) Memory(home store.Home) (specs []memory.Spec) {
	c := readConfig(home)
	targets := map[string]memory.Target{memoryFile: memory.Notes, userFile: memory.Profile}
	var never []memory.Spec
	for _, f := range c.loadStartFiles() {
		spec := memory.Spec{Target: memory.Target(f.name), Path: f.path, Format: memory.Markdown(f.measure), Default: f.name == memoryFile}
		if target, ok := targets[f.name]; ok {
			spec.Target = target
		} else if f.missing { // OpenClaw makes it from a template
			continue
		}
		if f.skipped.Cause == "" {
			specs = append(specs, spec)
			continue
		}
		spec.Loading, spec.Reason = memory.Never, f.skipped.Explanation
		never = append(never, spec)
	}
	for _, other := range otherFiles {
		names, _ := doublestar.Glob(os.DirFS(c.workspace), other.pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow()) // it is valid
		slices.Sort(names)
		for _, name := range slices.Backward(names) { // the latest day first
			generated, _ := doublestar.Match("{DREAMS.md,memory/dreaming/**,memory/.dreams/**}", name) // it is valid
			specs = append(specs, memory.Spec{
				Target: memory.Target(name), Path: filepath.Join(c.workspace, name), Format: memory.Markdown(nil),
				Loading: memory.OnDemand, Reason: other.reason, Generated: generated,
			})
		}
	}
	return append(specs, never...)
}

// Rules says that OpenClaw counts in UTF-16 units. Its identity and daily notes are memory files like the others.
func (Agent) Rules(store.Home) memory.Rules {
	return memory.Rules{Unit: memory.Unit{Name: unit, Len: jstext.Len}}
}

// MemoryInputs returns the settings, the folder of notes, and each file that would be sent if it existed.
func (Agent) MemoryInputs(home store.Home) []string {
	c := readConfig(home)
	paths := append(slices.Clone(c.paths), filepath.Join(c.workspace, notesDir))
	for _, name := range startFiles {
		paths = append(paths, filepath.Join(c.workspace, name))
	}
	return paths
}
