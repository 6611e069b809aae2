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

// chunk is a passage of a file, with the result to return if it matches.
type chunk struct {
	Result
	label    string // searched with the text, and not shown in it
	fromBody bool   // it is from a skill's instructions: weighted lower, and not embedded
	folded   bm25.Text
}

func (p *chunk) searchText() string {
	if p.label == "" {
		return p.Text
	}
	return p.label + "\n" + p.Text
}

func (p *chunk) weight() float64 {
	if p.fromBody {
		return 0.5
	}
	return 1
}

// layerFiles holds the chunks read from one layer's files.
type layerFiles struct {
	secrets *guard.Secrets
	chunks  []chunk
	skipped []string // a warning for each file that could not be read
	err     error    // set if the whole layer could not be read
}

func (lf *layerFiles) add(p chunk) {
	p.folded = bm25.Fold(p.searchText())
	lf.chunks = append(lf.chunks, p)
}

// split adds each passage of text as a copy of p.
func (lf *layerFiles) split(p chunk, text string) {
	split := passage.Split // a detail gets no vector, so it is never sent anywhere
	if !p.fromBody {
		split = func(text string) []string { return splitMasked(lf.secrets, text) }
	}
	for _, p.Text = range split(text) {
		lf.add(p)
	}
}

// ok reports whether err is nil, and otherwise records a warning that what was skipped.
func (lf *layerFiles) ok(what string, err error) bool {
	if err != nil {
		lf.skipped = append(lf.skipped, "left out "+what+": "+messageWithHint(err))
	}
	return err == nil
}

// readFiles reads the files of the query's layers. It fails if ctx ends, or if only engrams are
// asked for and cannot be read.
func (s *search) readFiles(ctx context.Context) error {
	s.cacheMu.Lock()
	defer s.cacheMu.Unlock()
	s.files = map[Layer][]chunk{}
	if len(s.q.Layers) > 1 {
		s.q.Layers = slices.DeleteFunc(s.q.Layers, func(l Layer) bool { return !s.Has(l) })
	}
	for _, layer := range s.q.Layers {
		lf, known := s.cache[layer]
		if !known || !s.q.Typing {
			lf = s.readLayer(ctx, layer)
		}
		if err := cmp.Or(ctx.Err(), s.warnOrFail(layer, lf.err)); err != nil {
			return err
		}
		s.cache[layer], s.files[layer] = lf, lf.chunks
		s.warn(lf.skipped...)
	}
	return nil
}

func (s *search) readLayer(ctx context.Context, layer Layer) layerFiles {
	lf := layerFiles{secrets: s.secrets()}
	switch home := s.home; layer {
	case Memory:
		lf.readMemory(s.memory)
	case Daily:
		lf.readLogs(s.memory)
	case Skills:
		lf.readSkills(ctx, home)
	case Sessions:
		lf.readTranscripts(home)
	case Engrams:
		lf.err = lf.readEngrams(s.engrams)
	}
	return lf
}

func (lf *layerFiles) readMemory(mem *memory.Store) {
	add := func(target memory.Target, file string, entries []string, err error) {
		if store.Is(err, store.Unsupported) || !lf.ok(string(target), err) {
			return
		}
		for _, entry := range entries {
			lf.add(chunk{Result: Result{
				Layer: Memory, Ref: string(target), Title: filepath.Base(file), Text: entry, Path: file, item: string(target) + entry,
			}})
		}
	}
	files, errs := mem.Unscanned().ReadAll()
	for i, file := range files {
		add(file.Target, file.Path, file.Texts(), errs[i])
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

func (lf *layerFiles) readLogs(mem *memory.Store) {
	dates, err := mem.DailyDates()
	lf.ok("the daily logs", err)
	for _, date := range dates {
		log, err := mem.Daily(date)
		if !lf.ok("the log of "+date, err) {
			continue
		}
		for _, record := range log.Texts() {
			lf.split(chunk{Result: Result{Layer: Daily, Ref: date, Title: date, Path: log.Path, item: date + record}}, record)
		}
	}
}

// readSkills includes hidden skills, since the user may be looking for one to enable.
func (lf *layerFiles) readSkills(ctx context.Context, home store.Home) {
	all, err := skills.All(ctx, home)
	lf.ok("the skills", err)
	for _, skill := range all {
		file := filepath.Join(skill.Root, filepath.FromSlash(skill.Path))
		r := Result{Layer: Skills, Ref: skill.Name, Title: skill.Name, Text: skill.Description, Path: file, item: skill.Name}
		lf.add(chunk{Result: r, label: strings.Join(append([]string{skill.Name}, skill.Tags...), " ")})
		// The catalog says what is wrong with a skill that cannot be read.
		if text, err := store.ReadText(file); err == nil {
			lf.split(chunk{Result: r, fromBody: true}, afterFrontMatter(text.Text))
		}
	}
}

func afterFrontMatter(text string) string {
	if _, body, closed := strings.Cut(text, "\n---\n"); closed && strings.HasPrefix(text, "---") {
		return body
	}
	return text
}

// readTranscripts reads the agent's Markdown transcripts, newest first.
func (lf *layerFiles) readTranscripts(home store.Home) {
	dir := home.Layout().Transcripts
	if dir == "" {
		return
	}
	files, err := os.ReadDir(home.Path(dir))
	if !errors.Is(err, fs.ErrNotExist) {
		lf.ok(home.Agent.Name()+"'s transcripts", err)
	}
	for _, file := range slices.Backward(files) {
		name, isMarkdown := strings.CutSuffix(file.Name(), ".md")
		if !isMarkdown || file.IsDir() {
			continue
		}
		ref := path.Join(dir, file.Name())
		if text, err := store.ReadText(home.Path(ref)); lf.ok(ref, err) {
			lf.split(chunk{Result: Result{Layer: Sessions, Ref: ref, Title: name, Path: home.Path(ref), item: ref}}, text.Text)
		}
	}
}
