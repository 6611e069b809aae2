package skills

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // the manifest's checksum, which protects nothing
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"cairn/store"
)

// Revision is a file of a skill as it was read for editing.
type Revision struct {
	Skill  Skill
	File   string // below the skill's folder
	Text   string // empty for a new file
	Notice string // what to tell the person before they edit, if anything

	data []byte // nil for a new file
}

// Replacement says what [Writer.Patch] replaces.
type Replacement struct {
	File     string // below the skill's folder; SKILL.md if empty
	Old, New string
	All      bool // replace every match; otherwise there must be just one
}

// Revise reads a text file of a skill, or SKILL.md if file is "", for [Writer.Save]. The file need
// not exist. It fails now where the save would, whatever the text.
func (w Writer) Revise(ctx context.Context, name, file string) (Revision, error) {
	_, s, err := w.writable(ctx, name)
	if err != nil {
		return Revision{}, err
	}
	if file, err = s.resolveFile(file); err != nil {
		return Revision{}, err
	}
	data, err := store.ReadFile(filepath.Join(s.Dir(), file))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Revision{}, err
	}
	text, err := editableText(file, data)
	return Revision{Skill: s, File: file, Text: text, Notice: w.bundledNotice(s), data: data}, err
}

// Save replaces the file that r was read from. If that has changed since, it is a Conflict.
func (w Writer) Save(ctx context.Context, r Revision, text string) (Written, error) {
	return w.change(ctx, r.Skill.Place(), r.File, "Edited", func(s Skill, file string, now []byte) ([]byte, error) {
		if text == r.Text {
			return now, nil
		}
		if !sameContent(now, r.data) {
			return nil, conflictError(r.Skill, file)
		}
		return s.encodeLike(file, now, text)
	})
}

// WriteFile adds or replaces a file of a skill, which is SKILL.md if file is "".
func (w Writer) WriteFile(ctx context.Context, name, file string, content []byte) (Written, error) {
	return w.change(ctx, name, file, "Wrote", func(s Skill, file string, now []byte) ([]byte, error) {
		if s.isManifest(file) {
			text, err := store.DecodeInput("the new "+skillFile, content)
			return withLineEnds(now, text), err
		}
		return append([]byte{}, content...), nil
	})
}

// RemoveFile removes a file of a skill other than its SKILL.md. A missing one is NotFound.
func (w Writer) RemoveFile(ctx context.Context, name, file string) (Written, error) {
	return w.change(ctx, name, file, "Removed", func(s Skill, file string, now []byte) ([]byte, error) {
		if s.isManifest(file) {
			return nil, store.Errorf(store.BadArguments, "a skill cannot be without its %s", skillFile).Hintf("delete the whole skill instead")
		}
		if now == nil {
			return nil, s.missingFileError(file)
		}
		return nil, nil
	})
}

// Patch replaces text in a file of a skill. If r.Old is not there exactly, it may differ in white
// space. The errors are NoMatch and Ambiguous.
func (w Writer) Patch(ctx context.Context, name string, r Replacement) (Written, error) {
	var diff string
	done, err := w.change(ctx, name, r.File, "Patched", func(s Skill, file string, now []byte) ([]byte, error) {
		if now == nil {
			return nil, s.missingFileError(file)
		}
		text, err := editableText(file, now)
		if err != nil {
			return nil, err
		}
		patched, err := r.Apply(file, text)
		if err != nil {
			return nil, err
		}
		diff = udiff.Unified(file, file, text, patched)
		return s.encodeLike(file, now, patched)
	})
	if err == nil {
		done.Diff = diff
	}
	return done, err
}

// Apply returns text with the replacement made. The errors name the text as file.
func (r Replacement) Apply(file, text string) (string, error) {
	old, replacement := store.UnixLines(r.Old), store.UnixLines(r.New)
	if old == "" {
		return "", store.Errorf(store.BadArguments, "the text to replace is empty").Hintf("quote a passage of %s", file)
	}
	pattern := regexp.QuoteMeta(old)
	if words := strings.Fields(pattern); len(words) > 0 && !strings.Contains(text, old) {
		// The file keeps its own white space around the match.
		core := strings.TrimSpace(old)
		lead, trail, _ := strings.Cut(old, core)
		pattern, replacement = strings.Join(words, `[\s\pZ]+`), strings.TrimSuffix(strings.TrimPrefix(replacement, lead), trail)
	}
	passage, err := regexp.Compile(pattern)
	if err != nil {
		return "", store.Errorf(store.BadArguments, "the text to replace is too long, or is not UTF-8").Hintf("quote a short passage of %s", file)
	}
	switch n := len(passage.FindAllStringIndex(text, -1)); {
	case n == 0:
		return "", store.Errorf(store.NoMatch, "%s does not hold the text to replace", file).Hintf("view the file, and copy the passage from it")
	case n > 1 && !r.All:
		return "", store.Errorf(store.Ambiguous, "%s holds the text to replace %d times", file, n).
			Hintf("quote more of the passage, or replace all")
	}
	return passage.ReplaceAllLiteralString(text, replacement), nil
}

// editFunc returns the new content of a file of a skill, given its current one. nil is no file.
type editFunc func(s Skill, file string, now []byte) ([]byte, error)

// change validates and saves what next makes of one file of a skill.
func (w Writer) change(ctx context.Context, name, file, verb string, next editFunc) (Written, error) {
	catalog, s, err := w.writable(ctx, name)
	if err != nil {
		return Written{}, err
	}
	if file, err = s.resolveFile(file); err != nil {
		return Written{}, err
	}
	done := Written{Skill: s, Message: fmt.Sprintf("%s of %s is unchanged", file, s.Name)}
	err = w.update(ctx, s, func(tx *store.Tx) error {
		if _, err := os.Stat(s.file()); err != nil {
			return conflictError(s, skillFile)
		}
		now, err := tx.Read(s.txPath(tx, file))
		if err != nil {
			return err
		}
		data, err := next(s, file, now)
		if err != nil || sameContent(now, data) {
			return err
		}
		if data != nil {
			if done.Warnings, err = w.validateFile(catalog, s, file, data); err != nil {
				return err
			}
		}
		if notice := w.bundledNotice(s); notice != "" {
			done.Warnings = append(done.Warnings, notice)
		}
		tx.Summary = fmt.Sprintf("%s %s of %s", verb, file, s.Name)
		done.Message, done.Changed = tx.Summary, true
		if s.isManifest(file) || !bytes.HasPrefix(data, []byte("#!")) {
			return tx.Write(s.txPath(tx, file), data)
		}
		return tx.Restore(s.txPath(tx, file), data, 0o700) // a new script can be run
	})
	return w.report(ctx, done, err)
}

func sameContent(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

func editableText(file string, data []byte) (string, error) {
	text := store.Decode(data)
	if len(data) > 0 && isBinary(file, text) {
		return "", store.Errorf(store.Unsupported, "%s is not text", file).Hintf("replace the whole file instead")
	}
	return text.Text, nil
}

// withLineEnds encodes text as UTF-8, with CRLF if that is how every line of like ends.
func withLineEnds(like []byte, text string) []byte {
	text = store.UnixLines(text)
	if n := bytes.Count(like, []byte("\r\n")); n > 0 && n == bytes.Count(like, []byte("\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return append([]byte{}, text...)
}

func (s Skill) missingFileError(file string) error {
	return store.Errorf(store.NotFound, "the skill %q has no file %s", s.Name, file).Hintf("%s", s.fileHint())
}

func conflictError(s Skill, file string) error {
	return store.Errorf(store.Conflict, "%s of %s has changed since it was read", file, s.Name).
		Hintf("look at it again, and repeat the change")
}

// bundledNotice says what the first edit of a bundled skill costs, and is empty for any other edit.
func (w Writer) bundledNotice(s Skill) string {
	if s.Origin != Bundled {
		return ""
	}
	manifest, _ := store.ReadText(w.Home.SkillPath(manifestFile)) // without it, warn
	for line := range strings.Lines(manifest.Text) {
		name, shipped, _ := strings.Cut(strings.TrimSpace(line), ":")
		if (name == s.Name || name == s.seen.name) && shipped != "" && shipped != bundledChecksum(s.Dir()) {
			return ""
		}
	}
	return s.Name + " is shipped with Hermes, which stops updating it once it is changed; undoing the change lets updates resume"
}

// bundledChecksum sums a folder as .bundled_manifest does, leaving out what cannot be read.
func bundledChecksum(dir string) string {
	sum := md5.New() //nolint:gosec // see the import
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if data, err := store.ReadFile(dir + "/" + name); err == nil {
			sum.Write([]byte(name))
			sum.Write(data)
		}
		return nil
	})
	return hex.EncodeToString(sum.Sum(nil))
}

// fileEncodings are those that [store.Decode] reads.
var fileEncodings = []encoding.Encoding{
	unicode.UTF8, unicode.UTF8BOM,
	unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// encodeLike returns the bytes that replace now when its text is edited. SKILL.md becomes UTF-8,
// which Hermes needs. Any other file keeps its encoding, since a program may depend on it; if that
// cannot be done, the error is Unsupported.
func (s Skill) encodeLike(file string, now []byte, text string) ([]byte, error) {
	if s.isManifest(file) || len(now) == 0 {
		return withLineEnds(now, text), nil
	}
	was := store.Decode(now)
	for _, enc := range fileEncodings {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			encode := func(text string) ([]byte, error) {
				data, err := enc.NewEncoder().String(strings.ReplaceAll(store.UnixLines(text), "\n", end))
				return append([]byte{}, data...), err
			}
			if same, err := encode(was.Text); err != nil || !bytes.Equal(same, now) {
				continue
			}
			if data, err := encode(text); err == nil {
				return data, nil
			}
		}
	}
	if !utf8.Valid(now) {
		return nil, store.Errorf(store.Unsupported, "%s is not UTF-8, and the change cannot be saved in its encoding", file).
			Hintf("replace the whole file, or %s", store.IconvHint)
	}
	// Only its line ends are mixed.
	if was.Encoding == store.UTF8BOM {
		text = "\ufeff" + text
	}
	return withLineEnds(now, text), nil
}
