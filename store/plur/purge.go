package plur

import (
	"context"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/guard"
	"cairn/store/internal/journal"
	"cairn/store/sys/lazy"
	"cairn/store/yamldoc"
)

// Copies says where a store holds a text.
type Copies struct {
	Engrams  []string `json:"engrams"`  // by id
	Episodes []string `json:"episodes"` // by id
	// Kept lists the files that a purge does not rewrite: packs, read-only or damaged stores, PLUR's
	// backups and indexes, and the store's .git folder, whose history cannot be searched.
	Kept []string `json:"kept"`
}

// Holding lists the copies of text in the store, in any case and however its words are spaced. It writes nothing.
func (s *Store) Holding(ctx context.Context, text string) (Copies, error) {
	return s.purge(ctx, text, false)
}

// Purge overwrites text, as [Store.Holding] finds it, in engrams, episodes, PLUR's history, the notes on
// the last sync and this home's journal of engram writes. An engram whose statement held it is also
// retired. It cannot be undone. The errors are ReadOnly, Busy and those of the file system.
func (s *Store) Purge(ctx context.Context, text string) (Copies, error) {
	if err := s.home.Writable(); err != nil {
		return Copies{}, err
	}
	return s.purge(ctx, text, true)
}

func (s *Store) purge(ctx context.Context, text string, erase bool) (Copies, error) {
	found := Copies{Engrams: []string{}, Episodes: []string{}, Kept: []string{}}
	needle, err := store.NewNeedle(text)
	if err != nil {
		return found, err
	}
	pattern := needle.Regexp
	sources, _ := s.sources()
	var handled []string
	for _, src := range append(sources, source{path: s.path(episodesFile)}) {
		sh, list := engramShape, &found.Engrams
		if src.path == s.path(episodesFile) {
			sh, list = episodeShape, &found.Episodes
		}
		handled = append(handled, src.path)
		doc, err := s.load(src.path, sh)
		if err != nil {
			if fileHolds(src.path, pattern) {
				found.Kept = append(found.Kept, src.path)
			}
			continue
		}
		trial := *doc
		trial.records = slices.Clone(doc.records)
		ids, holds := trial.erase(pattern)
		switch {
		case !holds:
			continue
		case src.readOnly:
			found.Kept = append(found.Kept, src.path)
			continue
		case erase:
			if _, err := s.update(ctx, src.path, sh, func(doc *document) ([]event, error) {
				ids, _ = doc.erase(pattern)
				return nil, nil
			}); err != nil {
				return found, err
			}
		}
		*list = append(*list, ids...)
	}
	if erase {
		if err := s.eraseHistory(ctx, pattern); err != nil {
			return found, err
		}
	}
	found.Kept = append(found.Kept, s.otherCopies(pattern, handled, len(found.Engrams)+len(found.Episodes) > 0)...)
	return found, nil
}

// erase overwrites what pattern matches, and returns the ids of the records that held it.
func (d *document) erase(pattern *regexp.Regexp) (ids []string, holds bool) {
	for _, around := range []*string{&d.head, &d.tail} {
		d.frameEdited = eraseComments(around, pattern) || d.frameEdited
	}
	for i := range d.records {
		r := &d.records[i]
		n := r.tree()
		statement := textAt(n, "statement")
		body, comments := r.split()
		if inComments := eraseComments(&comments, pattern); !eraseValues(n, pattern) && !inComments {
			continue
		}
		if now := textAt(n, "statement"); now != statement {
			set(n, "status", "retired")
			set(n, "content_hash", contentHash(now)) // the old hash would confirm a guess
		}
		r.text, r.node, ids = body+comments, n, append(ids, r.id)
	}
	return ids, d.frameEdited || len(ids) > 0
}

// eraseComments overwrites what pattern matches after a # in text, and reports whether there was any.
func eraseComments(text *string, pattern *regexp.Regexp) bool {
	var out strings.Builder
	for line := range strings.Lines(*text) {
		before, comment, _ := strings.Cut(line, "#")
		if pattern.MatchString(comment) {
			line = before + "#" + pattern.ReplaceAllLiteralString(comment, guard.Mask)
		}
		out.WriteString(line)
	}
	changed := out.String() != *text
	*text = out.String()
	return changed
}

// structural lists the fields whose values PLUR prescribes. They hold none of a person's words, and
// overwriting a chance match there would make the record invalid.
var structural = []string{
	"id", "status", "type", "visibility", "commitment", "content_hash", "activation", "relations",
	"created_at", "updated_at", "stored_at", "timestamp", "temporal",
}

// eraseValues overwrites what pattern matches in the texts and comments below n, and reports whether there was any.
func eraseValues(n *yaml.Node, pattern *regexp.Regexp) (changed bool) {
	for _, comment := range []*string{&n.HeadComment, &n.LineComment, &n.FootComment} {
		changed = eraseComments(comment, pattern) || changed
	}
	if n.Kind == yaml.ScalarNode && n.ShortTag() == "!!str" && pattern.MatchString(n.Value) {
		n.Value, n.Style = pattern.ReplaceAllLiteralString(n.Value, guard.Mask), yaml.DoubleQuotedStyle
		return true
	}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && (i%2 == 0 || slices.Contains(structural, n.Content[i-1].Value)) {
			for _, comment := range []*string{&child.HeadComment, &child.LineComment, &child.FootComment} {
				changed = eraseComments(comment, pattern) || changed
			}
			continue
		}
		changed = eraseValues(child, pattern) || changed
	}
	// PLUR sets aside an engram whose summary is over 80 characters, and the mask may be longer than the text.
	if summary := []rune(textAt(n, "summary")); changed && yamldoc.Field(n, "statement") != nil && len(summary) > 80 {
		set(n, "summary", string(summary[:80]))
	}
	return changed
}

// isHistoryOrSyncState reports whether a file is PLUR's history or cairn's notes on the last sync, both of which quote engrams.
func (s *Store) isHistoryOrSyncState(file string) bool {
	return file == s.path(syncStateFile) || filepath.Dir(file) == s.path("history") && filepath.Ext(file) == ".jsonl"
}

// jsonString matches a JSON string, with the colon that follows a key.
var jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*":?`)

// eraseHistory overwrites what pattern matches in the store's notes, and in the home's journal.
func (s *Store) eraseHistory(ctx context.Context, pattern *regexp.Regexp) error {
	notes, _ := filepath.Glob(s.path("history", "*.jsonl")) // fails only for a malformed pattern
	for _, file := range append(notes, s.path(syncStateFile)) {
		if !fileHolds(file, pattern) {
			continue
		}
		if err := s.eraseInJSON(ctx, file, pattern); err != nil {
			return err
		}
	}
	holds := func(c journal.Change) bool {
		return slices.ContainsFunc([]journal.Content{c.Before, c.After}, func(text journal.Content) bool {
			n := parseRecord(text)
			return pattern.Match(text) || n != nil && eraseValues(n, pattern)
		})
	}
	records, _, err := s.home.Journal(journalScope)
	if err != nil || !slices.ContainsFunc(records, func(r store.Record) bool { return slices.ContainsFunc(r.Files, holds) }) {
		return err
	}
	return s.home.Update(ctx, journalScope, nil, func(tx *store.Tx) error {
		return tx.Erase(ctx, func(r *store.Record) bool {
			if !slices.ContainsFunc(r.Files, holds) {
				return false
			}
			r.Files, r.Erased, r.Summary = []journal.Change{}, true, pattern.ReplaceAllLiteralString(r.Summary, guard.Mask)
			return true
		})
	})
}

// eraseInJSON rewrites the string values of a JSON file, under the lock that its writers hold.
func (s *Store) eraseInJSON(ctx context.Context, file string, pattern *regexp.Regexp) error {
	guarded := s.path(engramsFile)
	if file == s.path(syncStateFile) {
		guarded = file
	}
	lock, err := s.lock(ctx, guarded)
	if err != nil {
		return err
	}
	defer lock.release()
	data, err := files.Read(file)
	if err != nil {
		return err
	}
	return files.Write(file, jsonString().ReplaceAllFunc(data, func(token []byte) []byte {
		if token[len(token)-1] == ':' { // a key
			return token
		}
		return slices.Concat([]byte{'"'}, pattern.ReplaceAllLiteral(token[1:len(token)-1], []byte(guard.Mask)), []byte{'"'})
	}))
}

// otherCopies lists the store's files, apart from handled and the notes, that hold what pattern matches.
func (s *Store) otherCopies(pattern *regexp.Regexp, handled []string, inRecords bool) (files []string) {
	_ = filepath.WalkDir(s.dir+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // a store that does not exist holds nothing
		case entry.Name() == ".git" && entry.IsDir():
			if inRecords {
				files = append(files, file)
			}
			return fs.SkipDir
		case entry.Type().IsRegular() && !slices.Contains(handled, file) && !s.isHistoryOrSyncState(file) && fileHolds(file, pattern):
			files = append(files, file)
		}
		return nil //nolint:nilerr // see the first case
	})
	return files
}

func fileHolds(file string, pattern *regexp.Regexp) bool {
	data, err := files.Read(file)
	return err == nil && pattern.Match(data)
}
