package search

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/search/internal/bm25"
	"cairn/search/internal/passage"
	"cairn/skills"
	"cairn/store"
	"cairn/store/guard"
	"cairn/store/memory"
)

// piece is a passage of a file, as the result that it would be.
type piece struct {
	Result
	label  string // searched with the text, and not shown in it
	detail bool   // it is from a skill's instructions, which say how and not what for, and has no vector
	folded bm25.Text
}

func (p *piece) wording() string {
	if p.label == "" {
		return p.Text
	}
	return p.label + "\n" + p.Text
}

func (p *piece) weight() float64 {
	if p.detail {
		return 0.5
	}
	return 1
}

// shelf is the files of one layer.
type shelf struct {
	secrets *guard.Secrets
	pieces  []piece
	skipped []string // a warning for each file that could not be read
	err     error    // why none could be
}

func (sh *shelf) add(p piece) {
	p.folded = bm25.Fold(p.wording())
	sh.pieces = append(sh.pieces, p)
}

// split adds each passage of text as a copy of p.
func (sh *shelf) split(p piece, text string) {
	split := passage.Split // a detail gets no vector, so it is never sent anywhere
	if !p.detail {
		split = func(text string) []string { return splitSafely(sh.secrets, text) }
	}
	for _, p.Text = range split(text) {
		sh.add(p)
	}
}

// ok reports whether err is nil, and otherwise notes what was left out.
func (sh *shelf) ok(what string, err error) bool {
	if err != nil {
		sh.skipped = append(sh.skipped, "left out "+what+": "+explain(err))
	}
	return err == nil
}

// readFiles reads the files of the query's layers. It fails if ctx ends, or if only engrams are
// asked for and cannot be read.
func (s *search) readFiles(ctx context.Context) error {
	s.reading.Lock()
	defer s.reading.Unlock()
	s.files = map[Layer][]piece{}
	if len(s.q.Layers) > 1 {
		s.q.Layers = slices.DeleteFunc(s.q.Layers, func(l Layer) bool { return !s.Has(l) })
	}
	for _, layer := range s.q.Layers {
		sh, known := s.shelves[layer]
		if !known || !s.q.Typing {
			sh = s.readShelf(ctx, layer)
		}
		if err := cmp.Or(ctx.Err(), s.tolerate(layer, sh.err)); err != nil {
			return err
		}
		s.shelves[layer], s.files[layer] = sh, sh.pieces
		s.warn(sh.skipped...)
	}
	return nil
}

func (s *search) readShelf(ctx context.Context, layer Layer) shelf {
	sh := shelf{secrets: s.secrets()}
	switch home := s.home; layer {
	case Memory:
		sh.readMemory(memory.New(home))
	case Daily:
		sh.readLogs(memory.New(home))
	case Skills:
		sh.readSkills(ctx, home)
	case Sessions:
		sh.readTranscripts(home)
	case Engrams:
		sh.err = sh.readEngrams(s.engrams)
	}
	return sh
}

func (sh *shelf) readMemory(mem *memory.Store) {
	add := func(target memory.Target, file string, entries []string, err error) {
		if !sh.ok(string(target), err) {
			return
		}
		for _, entry := range entries {
			sh.add(piece{Result: Result{
				Layer: Memory, Ref: string(target), Title: filepath.Base(file), Text: entry, Path: file, item: string(target) + entry,
			}})
		}
	}
	for _, target := range []memory.Target{memory.Notes, memory.Profile} {
		file, err := mem.Read(target)
		add(target, file.Path, file.Texts(), err)
	}
	identity, err := mem.Identity()
	add(memory.Identity, identity.Path, identity.Texts(), err)
	list, err := mem.Scratchpad()
	var items []string
	for _, item := range list.Items {
		items = append(items, item.Text)
	}
	add(memory.Scratchpad, list.Path, items, err)
}

func (sh *shelf) readLogs(mem *memory.Store) {
	dates, err := mem.DailyDates()
	sh.ok("the daily logs", err)
	for _, date := range dates {
		log, err := mem.Daily(date)
		if !sh.ok("the log of "+date, err) {
			continue
		}
		for _, record := range log.Texts() {
			sh.split(piece{Result: Result{Layer: Daily, Ref: date, Title: date, Path: log.Path, item: date + record}}, record)
		}
	}
}

// readSkills takes hidden skills too, since a person may be looking for one to enable.
func (sh *shelf) readSkills(ctx context.Context, home store.Home) {
	catalog, err := skills.Load(ctx, home, skills.Options{})
	if !sh.ok("the skills", err) {
		return
	}
	listing, err := catalog.List(true, skills.ByName)
	sh.ok("the skills", err)
	for _, skill := range listing.Skills {
		file := filepath.Join(skill.Root, filepath.FromSlash(skill.Path))
		r := Result{Layer: Skills, Ref: skill.Name, Title: skill.Name, Text: skill.Description, Path: file, item: skill.Name}
		sh.add(piece{Result: r, label: strings.Join(append([]string{skill.Name}, skill.Tags...), " ")})
		// The catalog says what is wrong with a skill that cannot be read.
		if text, err := store.ReadText(file); err == nil {
			sh.split(piece{Result: r, detail: true}, afterFrontMatter(text.Text))
		}
	}
}

func afterFrontMatter(text string) string {
	if _, body, closed := strings.Cut(text, "\n---\n"); closed && strings.HasPrefix(text, "---") {
		return body
	}
	return text
}

// readTranscripts reads Sero's transcripts, newest first.
func (sh *shelf) readTranscripts(home store.Home) {
	if !home.Sero() {
		return
	}
	dir := path.Join(store.SeroWorkspace, "memory/sessions")
	files, err := os.ReadDir(home.Path(dir))
	if !errors.Is(err, fs.ErrNotExist) {
		sh.ok("Sero's transcripts", err)
	}
	for _, file := range slices.Backward(files) {
		name, isMarkdown := strings.CutSuffix(file.Name(), ".md")
		if !isMarkdown || file.IsDir() {
			continue
		}
		ref := path.Join(dir, file.Name())
		if text, err := store.ReadText(home.Path(ref)); sh.ok(ref, err) {
			sh.split(piece{Result: Result{Layer: Sessions, Ref: ref, Title: name, Path: home.Path(ref), item: ref}}, text.Text)
		}
	}
}
