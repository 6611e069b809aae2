package hermes

import (
	"errors"
	"io/fs"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/memory"
)

// CheckMemory checks that Hermes can read and edit a memory file.
func (Agent) CheckMemory(r *checkup.Report, file memory.File) {
	const name = "memory.format"
	dialect := r.Home.Dialect()
	if text, _ := store.ReadText(file.Path); text.Encoding == store.InvalidUTF8 {
		r.Fail(name, "%s is not UTF-8 (%s), so Hermes cannot decode it and %s", file.Name(), text.BadByte, undecodedEffect(dialect)).
			Hintf("%s", store.IconvHint)
	} else if file.NeedsRepair {
		var f *checkup.Finding
		encoding := checkup.EncodingOf(file.Path)
		switch {
		case checkup.NotUTF8(encoding):
			f = r.Fail(name, "%s is not UTF-8 (it reads as %s), so Hermes cannot decode it and %s", file.Name(), encoding, undecodedEffect(dialect))
		case encoding == store.UTF8BOM && !dialect.StripsBOM:
			f = r.Warn(name, "%s starts with a byte-order mark, so its first entry is hidden from the model", file.Name())
		default:
			f = r.Warn(name, "%s has stray spaces, blank lines or marks at a § line, so Hermes misreads its entries or refuses to edit them",
				file.Name())
		}
		if checkup.NotUTF8(encoding) && strings.ContainsRune(file.Text(), utf8.RuneError) {
			f.Hintf("converting would lose some bytes; save it as UTF-8 in an editor")
		} else {
			f.Hintf("%s", checkup.MemoryCommand("repair", file)).
				Offer(checkup.Fix{Memory: file.Target}, "Rewrite %s as plain UTF-8 in Hermes's form, keeping every entry", file.Name())
		}
	}
	for i, entry := range file.Entries {
		switch {
		case entry.Chars > file.Limit && file.Limit > 0:
			r.Warn(name, "Entry %d of %s is longer than the whole limit, so Hermes %s", i+1, file.Name(), oversizedEffect(dialect)).
				Hintf("part it with %s, or shorten it with %s", checkup.MemoryCommand("split", file), checkup.MemoryCommand("edit", file))
		case file.NeedsSplit && entry.Text == file.Unsplit():
			r.Warn(name, "Entry %d of %s looks like several with no § line between them, so removing one removes all", i+1, file.Name()).
				Hintf("part it with %s", checkup.MemoryCommand("split", file))
		}
	}
}

// CheckHome checks SOUL.md and config.yaml.
func (Agent) CheckHome(r *checkup.Report) {
	checkSoul(r)
	checkConfig(r)
}

func checkSoul(r *checkup.Report) {
	const file = "SOUL.md"
	text, err := store.ReadText(r.Home.Path(file))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return
	case err != nil:
		r.Unreadable("memory.format", file, err)
	case checkup.NotUTF8(text.Encoding):
		r.Fail("memory.format", "%s is not UTF-8 (it reads as %s), so Hermes cannot decode it", file, text.Encoding).
			Hintf("save it as UTF-8 in an editor")
	case text.Encoding == store.UTF8BOM && !r.Home.Dialect().StripsBOM:
		r.OfferBOMRemoval(r.Warn("memory.hidden", "%s starts with a byte-order mark, so all of it is hidden from the model", file).
			Hintf("save it as UTF-8 without the mark"), file)
	}
	if threats := r.Home.Dialect().Scanner.SoulThreats(text.Text); len(threats) > 0 && scansSoul(r.Home) {
		r.Warn("memory.hidden", "All of %s is hidden from the model by Hermes's scan (%s)", file, strings.Join(threats, ", ")).
			Hintf("see why with `cairn memory read --target identity`, and reword that part")
	}
}
