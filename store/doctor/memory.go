package doctor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/doctor/checkup"
	"cairn/store/guard"
	"cairn/store/memory"
)

// checkMemory checks each memory file, and runs the agent's own checks.
func (r *run) checkMemory() {
	checker, hasChecks := r.Home.Agent.(agent.Checker)
	var sizes []string
	all, errs := r.mem.ReadAll()
	for i, file := range all {
		if errs[i] != nil {
			r.Unreadable("memory.format", file.Name(), errs[i])
			continue
		}
		if _, err := os.Readlink(file.Path); err == nil && modeOf(r.Home, r.Home.File(file.Path)) == 0 {
			r.Warn("memory.format", "%s is a link that leads nowhere, so the agent finds it empty", file.Name()).
				Hintf("bring back what it points at, or remove the link")
		}
		if !file.Unlimited && !file.Markdown() {
			sizes = append(sizes, file.Name()+" "+number(file.Used)+" of "+number(max(file.Limit, 0)))
		}
		if over := file.Used - file.Limit; !file.Unlimited && !file.Markdown() && file.Used > 0 && over > 0 {
			r.Warn("memory.budget", "%s is %s over its limit of %s characters, so the agent can add nothing",
				file.Name(), number(over), number(file.Limit)).Hintf("make room with %s", checkup.MemoryCommand("tidy", file))
		}
		if hasChecks {
			checker.CheckMemory(r.Report, file)
		}
		r.checkEntries(file)
	}
	if slices.ContainsFunc(all, memory.File.Markdown) {
		r.checkLoading(all)
	}
	if hasChecks {
		checker.CheckHome(r.Report)
	}
	if len(sizes) > 0 {
		r.Pass("memory.budget", "Within budget: %s", strings.Join(sizes, ", "))
		r.Pass("memory.format", "The agent can read and edit its memory")
		r.Pass("memory.hidden", "No entry is hidden by the agent's scan")
	}
}

func (r *run) checkEntries(file memory.File) {
	if len(file.Entries) > 0 && slices.ContainsFunc(file.Problems, func(p store.Problem) bool { return p.Code == memory.ProblemSwitchedOff }) {
		r.Warn("memory.hidden", "%s is switched off in config.yaml, so the model sees none of it", file.Name()).
			Hintf("if that is not meant, switch it on under memory: in config.yaml")
	}
	for i, entry := range file.Entries {
		if file.Markdown() && (file.Loading == memory.Never || entry.Cut) {
			continue
		}
		which := entryName(i, entry)
		threats := r.Home.Dialect().Scanner.Threats(entry.Text)
		harmful := slices.IndexFunc(entry.Findings, func(f guard.Finding) bool { return f.Class != "secret" })
		switch {
		case entry.HiddenByHermes && len(threats) > 0: // otherwise the file's format hides it
			r.Warn("memory.hidden", "%s of %s is hidden from the model by Hermes's scan (%s)", which, file.Name(), strings.Join(threats, ", ")).
				Hintf("see why with %s, and reword it with %s", checkup.MemoryCommand("check", file), checkup.MemoryCommand("edit", file))
		case harmful >= 0 && entry.Findings[harmful].Doubtful():
			if file.Markdown() && file.Target != memory.Notes { // a file of instructions is all orders, as are the agents' own templates
				continue
			}
			r.Warn("memory.guard", "%s of %s may be harmless, but its wording resembles %s", which, file.Name(),
				strings.ReplaceAll(entry.Findings[harmful].Class, "_", " ")).
				Hintf("read it with %s; if it says what you meant, leave it", checkup.MemoryCommand("check", file))
		case harmful >= 0:
			r.Warn("memory.guard", "%s of %s reaches the model, and reads as %s", which, file.Name(),
				strings.ReplaceAll(entry.Findings[harmful].Class, "_", " ")).
				Hintf("see why with %s, and remove it if it is not yours", checkup.MemoryCommand("check", file))
		}
	}
}

// entryName names the entry at index i as its owner can find it: by its line, if that is known.
func entryName(i int, entry memory.Entry) string {
	if entry.Line > 0 {
		return "Line " + number(entry.Line)
	}
	return "Entry " + number(i+1)
}

// relative returns path from the home, with slashes. One outside the home is from ~, or else only its name.
func (r *run) relative(path string) string {
	rel, err := filepath.Rel(r.Home.Dir, path)
	if err != nil || !filepath.IsLocal(rel) {
		if user, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, user+string(filepath.Separator)) {
			return "~" + filepath.ToSlash(path[len(user):])
		}
		return filepath.Base(path)
	}
	return filepath.ToSlash(rel)
}
