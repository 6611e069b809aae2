package sero

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/agent/sero/internal/serofile"
	"cairn/store/memory"
	"cairn/store/sys/jstext"
	"cairn/store/sys/textfmt"
)

// markdownFile is one of Sero's Markdown files. Its other lines stay around its entries.
type markdownFile struct {
	home    store.Home
	path    string
	text    store.Text
	entries []memory.Stored
	format  func([]memory.Stored, time.Time) string
	used    func(text string) int
}

// classicFile is a MEMORY.md with an entry on each § line.
type classicFile struct {
	markdownFile
	unstructured bool
}

// profileFile is a USER.md, whose entries are its list items and paragraphs.
type profileFile struct{ markdownFile }

func parseClassic(home store.Home, files map[string][]byte) classicFile {
	text := store.Decode(files[serofile.MemoryPath])
	m := serofile.ParseMemory(text.Text)
	return classicFile{markdownFile{home, serofile.MemoryPath, text, m.Entries(), m.Format, serofile.MemoryUsed}, m.Unstructured}
}

func parseProfile(home store.Home, files map[string][]byte) profileFile {
	text := store.Decode(files[serofile.UserPath])
	p := serofile.ParseProfile(text.Text)
	return profileFile{markdownFile{home, serofile.UserPath, text, p.Entries(), p.Format, serofile.ProfileUsed}}
}

func (f markdownFile) Entries() []memory.Stored { return f.entries }

func (markdownFile) Normalize(text string) string { return text }

func (f markdownFile) Size(entries []memory.Stored) int { return f.used(f.render(entries)) }

func (f markdownFile) Encode(entries []memory.Stored) []memory.Write {
	return []memory.Write{{Path: f.path, Data: []byte(f.render(entries))}}
}

func (f markdownFile) render(entries []memory.Stored) string {
	if slices.Equal(memory.Texts(entries), memory.Texts(f.entries)) {
		return f.text.Text
	}
	return f.format(entries, time.Now())
}

func (f markdownFile) Verify(entries []memory.Stored) (warnings []string, err error) {
	switch was := f.text.Encoding; {
	case was != store.UTF16:
		return nil, nil
	case strings.ContainsRune(f.render(entries), utf8.RuneError):
		return nil, store.Errorf(store.Damaged, "%s holds bytes that are not %s either, and converting would lose them", f.home.Path(f.path), was).
			Hintf("correct the lines that show �, or save the file as UTF-8 in an editor")
	default:
		return []string{fmt.Sprintf("%s was %s and is now plain UTF-8, which Sero reads", path.Base(f.path), was)}, nil
	}
}

func (f markdownFile) Describe(file *memory.File) {
	switch f.text.Encoding {
	case store.InvalidUTF8:
		file.Problems.Addf(ProblemEncoding, "%s is not UTF-8 (%s), so Sero misreads it; %s", file.Name(), f.text.BadByte, store.IconvHint)
	case store.UTF16:
		file.Problems.Addf(ProblemEncoding, "%s is %s, which Sero misreads; the next edit saves it as UTF-8", file.Name(), f.text.Encoding)
	default: // Sero reads UTF-8, with or without a byte-order mark
	}
	if over := file.Used - file.Limit; over > 0 {
		file.Problems.Addf(ProblemOverLimit, "%s is %d over its limit of %d: Sero can add nothing until it fits", file.Name(), over, file.Limit)
	}
}

func (f classicFile) Describe(file *memory.File) {
	f.markdownFile.Describe(file)
	body := lines(f.entries)
	if f.unstructured {
		body = serofile.VisibleMemory(f.text.Text)
	}
	file.Cut = jstext.Len(body) > memoryBudget
}

func (f profileFile) Describe(file *memory.File) {
	f.markdownFile.Describe(file)
	classic := serofile.Detect(os.DirFS(f.home.Dir)) == serofile.Classic
	file.Cut = classic && jstext.Len(strings.TrimSpace(serofile.Body(f.text.Text))) > profileBudget
}

// Normalize puts text on one line. It also drops id comments, by which a text could pose as another entry.
func (classicFile) Normalize(text string) string {
	return strings.Join(memory.Texts(serofile.ParseMemory("§ [fact] "+textfmt.OneLine(text)+" <!-- id: mem-0 -->").Entries()), " ")
}

func (f classicFile) Verify(entries []memory.Stored) ([]string, error) {
	warnings, err := f.markdownFile.Verify(entries)
	if f.unstructured {
		warnings = append(warnings,
			"each list item and paragraph of MEMORY.md is now one § line, as Sero would make it; `cairn memory undo` takes that back")
	}
	return warnings, err
}

// ParseDraft accepts text that is written wholly as lines such as "§ [lesson] text".
func (classicFile) ParseDraft(text string) []memory.Stored {
	entries := serofile.ParseMemory(text).Entries()
	if !strings.HasPrefix(text, "§ ") || len(entries) != len(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })) {
		return nil
	}
	return entries
}

func (profileFile) Relabel(texts []string, text string) []string {
	return memory.Distinct(serofile.AppendProfile(texts, text))
}
