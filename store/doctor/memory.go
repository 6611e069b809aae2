package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/memory"
)

func (e *exam) checkMemory() {
	var sizes []string
	for _, target := range memory.Targets() {
		file, err := e.memory.Read(target)
		if err != nil {
			e.unreadable("memory.format", e.memory.Name(target), err)
			continue
		}
		if _, err := os.Readlink(file.Path); err == nil && e.mode(e.relative(file.Path)) == 0 {
			e.warn("memory.format", "%s is a link that leads nowhere, so the agent finds it empty", file.Name()).
				next("bring back what it points at, or remove the link")
		}
		if !file.Unlimited {
			sizes = append(sizes, file.Name()+" "+number(file.Used)+" of "+number(max(file.Limit, 0)))
		}
		e.checkBudget(file)
		if file.Sero() {
			e.checkSeroFormat(file)
		} else {
			e.checkFormat(file)
		}
		e.checkEntries(file)
	}
	if !e.Home.Sero() {
		e.checkSoul()
	}
	if len(sizes) > 0 {
		e.pass("memory.budget", "Within budget: %s", strings.Join(sizes, ", "))
		e.pass("memory.format", "The agent can read and edit its memory")
		e.pass("memory.hidden", "No entry is hidden by the agent's scan")
	}
}

// command spells out a memory command for a file.
func command(verb string, file memory.File) string {
	if file.Target != memory.Notes {
		verb += " --target " + string(file.Target)
	}
	return "`cairn memory " + verb + "`"
}

func (e *exam) checkBudget(file memory.File) {
	if over := file.Used - file.Limit; !file.Unlimited && file.Used > 0 && over > 0 {
		e.warn("memory.budget", "%s is %s over its limit of %s characters, so the agent can add nothing", file.Name(), number(over), number(file.Limit)).
			next("make room with %s", command("tidy", file))
	}
}

func encodingOf(path string) store.Encoding {
	text, _ := store.ReadText(path) // a file that cannot be read has no encoding, and is reported by its own check
	return text.Encoding
}

func undecodable(encoding store.Encoding) bool {
	return encoding == store.UTF16 || encoding == store.Windows1252
}

func (e *exam) checkFormat(file memory.File) {
	const name = "memory.format"
	if file.NeedsRepair {
		var f *finding
		encoding := encodingOf(file.Path)
		switch {
		case undecodable(encoding):
			f = e.fail(name, "%s is not UTF-8 (it reads as %s), so Hermes cannot decode it and starts with no memory", file.Name(), encoding)
		case encoding == store.UTF8BOM:
			f = e.warn(name, "%s starts with a byte-order mark, so its first entry is hidden from the model", file.Name())
		default:
			f = e.warn(
				name,
				"%s has stray spaces, blank lines or marks at a § line, so Hermes misreads its entries or refuses to edit them",
				file.Name(),
			)
		}
		if undecodable(encoding) && strings.ContainsRune(file.Text(), utf8.RuneError) {
			f.next("converting would lose some bytes; save it as UTF-8 in an editor")
		} else {
			f.next("%s", command("repair", file)).
				offer(remedy{memory: file.Target}, "Rewrite %s as plain UTF-8 in Hermes's form, keeping every entry", file.Name())
		}
	}
	for i, entry := range file.Entries {
		switch {
		case entry.Chars > file.Limit && file.Limit > 0:
			e.warn(name, "Entry %d of %s is longer than the whole limit, so Hermes refuses to edit the file", i+1, file.Name()).
				next("part it with %s, or shorten it with %s", command("split", file), command("edit", file))
		case file.NeedsSplit && entry.Text == file.Unsplit():
			e.warn(name, "Entry %d of %s looks like several with no § line between them, so removing one removes all", i+1, file.Name()).
				next("part it with %s", command("split", file))
		}
	}
}

func (e *exam) checkSeroFormat(file memory.File) {
	const name = "memory.format"
	if encoding := encodingOf(file.Path); undecodable(encoding) {
		e.fail(name, "%s is not UTF-8 (it reads as %s), so Sero misreads it", file.Name(), encoding).
			next("save it as UTF-8 in an editor, or make any change with %s", command("edit", file))
	}
	for _, warning := range file.Warnings {
		switch {
		case strings.HasPrefix(warning, "Sero ignores"):
			e.warn(name, "A file in %s is not a valid entry, so Sero ignores it", file.Name()).
				next("%s names it, and says why", command("read", file))
		case strings.HasPrefix(warning, "Sero stopped"):
			e.warn(name, "Sero stopped half way through converting MEMORY.md to its entry store").next("start Sero, which finishes the conversion")
		case !strings.Contains(warning, "which Sero misreads") && !strings.Contains(warning, "over its limit"): // those two have been reported
			e.warn(name, "Sero may not read %s as it is meant", file.Name()).next("%s says why", command("read", file))
		}
	}
}

func (e *exam) checkEntries(file memory.File) {
	if len(file.Entries) > 0 && !file.Enabled && slices.ContainsFunc(e.memory.Snapshots(), func(s memory.Snapshot) bool {
		return s.Target == file.Target && s.Text == ""
	}) {
		e.warn("memory.hidden", "%s is switched off in config.yaml, so the model sees none of it", file.Name()).
			next("if that is not meant, switch it on under memory: in config.yaml")
	}
	for i, entry := range file.Entries {
		threats := guard.HermesThreats(entry.Text)
		harm := slices.IndexFunc(entry.Findings, func(f guard.Finding) bool { return f.Class != "secret" })
		switch {
		case entry.HiddenByHermes && len(threats) > 0: // otherwise the file's format hides it
			e.warn("memory.hidden", "Entry %d of %s is hidden from the model by Hermes's scan (%s)", i+1, file.Name(), strings.Join(threats, ", ")).
				next("see why with %s, and reword it with %s", command("check", file), command("edit", file))
		case harm >= 0:
			e.warn("memory.guard", "Entry %d of %s reaches the model, and reads as %s", i+1, file.Name(), strings.ReplaceAll(entry.Findings[harm].Class, "_", " ")).
				next("see why with %s, and remove it if it is not yours", command("check", file))
		}
	}
}

func (e *exam) checkSoul() {
	const file = "SOUL.md"
	text, err := store.ReadText(e.Home.Path(file))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return
	case err != nil:
		e.unreadable("memory.format", file, err)
	case undecodable(text.Encoding):
		e.fail("memory.format", "%s is not UTF-8 (it reads as %s), so Hermes cannot decode it", file, text.Encoding).
			next("save it as UTF-8 in an editor")
	case text.Encoding == store.UTF8BOM:
		e.offerUnmarking(e.warn("memory.hidden", "%s starts with a byte-order mark, so all of it is hidden from the model", file).
			next("save it as UTF-8 without the mark"), file)
	}
	if threats := guard.SoulThreats(text.Text); len(threats) > 0 {
		e.warn("memory.hidden", "All of %s is hidden from the model by Hermes's scan (%s)", file, strings.Join(threats, ", ")).
			next("see why with `cairn memory read --target identity`, and reword that part")
	}
}

// relative returns a path as it is written from the home.
func (e *exam) relative(path string) string {
	rel, err := filepath.Rel(e.Home.Dir, path)
	if err != nil {
		return filepath.Base(path)
	}
	return filepath.ToSlash(rel)
}

// inHome reports whether a file is really in the home, and not reached by a link that leaves it.
func (d Doctor) inHome(file string) bool {
	home, homeErr := filepath.EvalSymlinks(d.Home.Dir)
	target, targetErr := filepath.EvalSymlinks(d.Home.Path(file))
	rel, err := filepath.Rel(home, target)
	return errors.Join(homeErr, targetErr, err) == nil && filepath.IsLocal(rel)
}
