package transfer

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"golang.org/x/text/transform"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/jsonl"
	"cairn/store/sys/lazy"
)

// Imported is the result of an import.
type Imported = jsonl.Imported

// ImportFile is [Import] of a file. A session store or a folder fails with BadArguments.
func ImportFile(ctx context.Context, sdb *sessions.DB, path string, progress store.Progress) (Imported, error) {
	if err := checkFile(sdb, path); err != nil {
		return Imported{}, err
	}
	f, err := os.Open(path) //nolint:gosec // The user chose the file.
	if err != nil {
		return Imported{}, err
	}
	defer f.Close()
	return Import(ctx, sdb, f, progress)
}

// Import adds the sessions of a JSONL export, cairn's or Hermes's, creating the store if need be. The export may be
// gzipped, a JSON list, or a transcript file of an older Hermes. Import adds the oldest first, and leaves alone those
// that the store has, so it can be run again after any failure. Bad lines are listed in the result; if there are no
// others, the error is [Imported.Err]. It fails with Unsupported where the store has an index that only Hermes can
// update, and TooLong for a session or a message that is too large.
func Import(ctx context.Context, sdb *sessions.DB, r io.Reader, progress store.Progress) (Imported, error) {
	if err := sdb.Writable(); err != nil {
		return Imported{}, err
	}
	lines, release, err := seekable(r)
	if err != nil {
		return Imported{}, err
	}
	defer release()
	index, err := jsonl.ReadIndex(ctx, lines, progress)
	if err != nil {
		return Imported{}, err
	}
	im := jsonl.NewImporter(sdb)
	if im.Result.BadLines = index.Bad; len(index.Entries) == 0 {
		im.Warnf("the export holds no sessions")
		return im.Finish(), im.Result.Err()
	}
	if err := im.Run(ctx, lines, index, progress); err != nil {
		return Imported{}, err
	}
	if im.Partial {
		im.Warnf("keep the export: only it holds what this store could not")
	}
	return im.Finish(), nil
}

// peek buffers r, and returns its first bytes without consuming them. An error shows when they are read.
func peek(r io.Reader) (*bufio.Reader, []byte) {
	buffered := bufio.NewReader(r)
	head, _ := buffered.Peek(512)
	return buffered, head
}

var (
	// jsonDocument matches the start of a list of sessions, or of an object that is spread over lines.
	jsonDocument = lazy.Regexp(`^\x{feff}?\s*(?:(\[)\s*[{\]]|\{[ \t]*[\r\n]\s*")`)
	// otherFile matches the start of a SQLite database, or of a zip, xz or tar archive.
	otherFile = lazy.Regexp(`(?s)^(?:SQLite format 3\x00|PK\x03\x04|.7zXZ\x00)|\x00ustar`)
)

// seekable returns an export as lines of UTF-8 that can be read in any order: the file itself if it
// has that form, and otherwise a private copy, which lasts until release.
func seekable(r io.Reader) (lines *io.SectionReader, release func(), err error) {
	raw, head := peek(r)
	text := raw
	if bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		unpacked, err := gzip.NewReader(text)
		if err != nil {
			return nil, nil, explainDecodeError(err)
		}
		text, head = peek(unpacked)
	}
	if otherFile().Match(head) {
		return nil, nil, store.Errorf(store.BadArguments, "this is a database or an archive, and not an export of sessions").
			Hintf("use `cairn profile import` for a profile; for a state.db, export it first with `cairn --home DIR sessions export`")
	}
	if store.HasUTF16Mark(head) {
		text, head = peek(transform.NewReader(text, store.NewDecoder()))
	}
	document := jsonDocument().FindSubmatch(head)
	if f, ok := r.(*os.File); ok && text == raw && document == nil {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			if info.Size() > maxMessage {
				err = copyWithinLimits(io.Discard, text)
			}
			return io.NewSectionReader(f, 0, info.Size()), func() {}, err
		}
	}
	lines, release, err = jsonl.Spool(func(w io.Writer) error {
		if document != nil {
			return documentToLines(w, text, len(document[1]) > 0)
		}
		return copyWithinLimits(w, text)
	})
	return lines, release, explainDecodeError(err)
}

func explainDecodeError(err error) error {
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	if notJSON || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, gzip.ErrChecksum) || errors.Is(err, gzip.ErrHeader) {
		return store.Errorf(store.Damaged, "the export is cut short or damaged: %w", err).Hintf("nothing was imported; copy or export it again")
	}
	return err
}

// documentToLines writes each session of a JSON list, or of a run of JSON objects, on a line of its own.
func documentToLines(w io.Writer, r *bufio.Reader, isList bool) error {
	if first, _, _ := r.ReadRune(); first != '\ufeff' {
		_ = r.UnreadRune() // cannot fail after ReadRune
	}
	limited := &io.LimitedReader{R: r, N: maxMessage}
	decoder := json.NewDecoder(limited)
	if isList {
		if _, err := decoder.Token(); err != nil {
			return err
		}
	}
	for ; decoder.More(); limited.N = maxMessage {
		var item json.RawMessage
		if err := decoder.Decode(&item); err != nil && limited.N == 0 {
			return store.Errorf(store.TooLong, "a session of the export is longer than %d MiB, and not on a line of its own", maxMessage>>20).
				Hintf("nothing was imported; put each session on one line, as `jq -c '.[]'` does for a list")
		} else if err != nil {
			return err
		}
		line := bytes.NewBuffer(item)
		if bytes.ContainsAny(item, "\r\n") {
			line = new(bytes.Buffer)
			_ = json.Compact(line, item) // item is valid JSON
		}
		if _, err := w.Write(append(line.Bytes(), '\n')); err != nil {
			return err
		}
	}
	if isList {
		if _, err := decoder.Token(); err != nil {
			return io.ErrUnexpectedEOF
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return store.Errorf(store.Damaged, "the export goes on after its JSON ends").
			Hintf("nothing was imported; give one list, or one session a line")
	}
	return nil
}
