package profile

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store/guard"
)

// The limits of a search inside one compressed file.
const (
	maxNesting   = 5
	maxUnpacked  = 4 << 30
	maxNestedZip = 32 << 20 // it has to be held in memory
)

var (
	errHolds  = errors.New(whyHolds)
	errOpaque = errors.New("an archive that cannot be searched for keys")
)

// search looks for credentials in a file that cannot be masked, and in all that is packed inside it.
type search struct {
	ctx   context.Context
	known *guard.Secrets
	read  int64
}

// searchPacked says why a binary or very large file stays out, or returns "". Formats are told by
// their first bytes, since an office document is a zip too.
func (p *packer) searchPacked(ctx context.Context, file *io.SectionReader) (reason string) {
	if p.keepSecrets {
		return ""
	}
	switch err := (&search{ctx: ctx, known: p.known}).content(file, 0); {
	case err == nil:
		return ""
	case errors.Is(err, errHolds):
		return whyHolds
	default:
		return errOpaque.Error()
	}
}

func (s *search) content(source io.Reader, depth int) error {
	r := bufio.NewReader(source)
	head, err := r.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	starts := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) })
	}
	switch {
	case depth > maxNesting, starts("\xfd7zXZ\x00", "\x28\xb5\x2f\xfd", "7z\xbc\xaf\x27\x1c", "Rar!\x1a\x07"):
		return errOpaque
	case starts("\x1f\x8b\x08"):
		inner, err := gzip.NewReader(r)
		if err != nil {
			return err
		}
		return s.content(inner, depth+1)
	case starts("BZh") && bytes.Index(head, []byte("1AY&SY")) == 4:
		return s.content(bzip2.NewReader(r), depth+1)
	case starts("PK\x03\x04"):
		if file, ok := source.(*io.SectionReader); ok {
			return s.zip(file, depth)
		}
		data, err := io.ReadAll(io.LimitReader(r, maxNestedZip+1))
		if err != nil || len(data) > maxNestedZip {
			return errOpaque
		}
		return s.zip(section(data), depth)
	case len(head) == 512 && string(head[257:262]) == "ustar":
		return s.tar(tar.NewReader(r), depth)
	default:
		return s.plain(r)
	}
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func (s *search) zip(file *io.SectionReader, depth int) error {
	if err := s.plain(io.NewSectionReader(file, 0, file.Size())); err != nil {
		return err
	}
	archive, err := zip.NewReader(file, file.Size())
	if errors.Is(err, zip.ErrFormat) {
		return nil // it only begins like one
	} else if err != nil {
		return err
	}
	for _, member := range archive.File {
		r, err := member.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(s.member(member.Name, r, depth), r.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) tar(archive *tar.Reader, depth int) error {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := s.member(header.Name, archive, depth); err != nil {
			return err
		}
	}
}

func (s *search) member(name string, r io.Reader, depth int) error {
	if s.known.Holds(name) || !strings.HasSuffix(name, "/") && isVault(strings.ToLower(path.Base(name)), false) {
		return errHolds
	}
	return s.content(r, depth+1)
}

// plain reads in pieces that overlap by more than the length of a secret.
func (s *search) plain(r io.Reader) error {
	const size, overlap = 256 << 10, 8 << 10
	for piece := []byte(nil); ; piece = piece[len(piece)-overlap:] {
		more, err := io.ReadAll(io.LimitReader(r, size))
		piece, s.read = append(piece, more...), s.read+int64(len(more))
		switch {
		case s.known.Holds(string(piece)), s.holdsWide(piece):
			return errHolds
		case err != nil, s.read > maxUnpacked, s.ctx.Err() != nil:
			return errOpaque
		case len(more) < size:
			return nil
		}
	}
}

// holdsWide reports whether piece holds a secret with a zero byte beside each letter, as UTF-16 has. Longer runs of zeros are padding.
func (s *search) holdsWide(piece []byte) bool {
	return bytes.Contains(piece, []byte{0}) && !bytes.Contains(piece, []byte{0, 0, 0}) &&
		s.known.Holds(strings.ReplaceAll(string(piece), "\x00", ""))
}

// addLarge packs a file too large to hold in memory. It works on a copy, so that what it has
// searched is what it packs.
func (p *packer) addLarge(ctx context.Context, it item) error {
	source, err := os.Open(it.source)
	if err != nil {
		p.leave(it.name, p.miss(it.name, whyUnreadable))
		return nil
	}
	defer source.Close()
	file, err := os.Create(filepath.Join(p.scratch, "large"))
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := io.Copy(file, &watched{ctx: ctx, r: source, size: it.info.Size(), progress: p.progress, note: "MiB of a large file"})
	if err != nil {
		return err
	}
	head := make([]byte, len(sqliteMark))
	_, _ = file.ReadAt(head, 0) // a file that has shrunk to less is no database
	reason := whyDatabase
	if !liveDatabase(it, head) {
		reason = p.searchPacked(ctx, io.NewSectionReader(file, 0, size))
	}
	if reason != "" {
		p.leave(it.name, p.miss(it.name, reason))
		return ctx.Err()
	}
	if err := p.begin(it, size); err != nil {
		return err
	}
	_, err = io.Copy(p.tar, io.NewSectionReader(file, 0, size))
	return err
}

const sqliteMark = "SQLite format 3\x00"

// liveDatabase reports whether a file that begins with head is a database that a program may be
// writing, or keeping its sign-ins in, rather than one that a skill comes with.
func liveDatabase(it item, head []byte) bool {
	inUse := slices.ContainsFunc([]string{"-wal", "-journal"}, func(suffix string) bool {
		info, err := os.Stat(it.source + suffix)
		return err == nil && info.Size() > 0
	})
	return bytes.HasPrefix(head, []byte(sqliteMark)) && (inUse || !isMaterial(it.name))
}
