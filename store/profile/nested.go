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
	errHoldsSecret  = errors.New(reasonEmbeddedSecret)
	errUnsearchable = errors.New("an archive that cannot be searched for keys")
)

// secretSearch looks for credentials in a file that cannot be masked, and in all that is packed inside it.
type secretSearch struct {
	ctx     context.Context
	secrets *guard.Secrets
	read    int64
}

// searchBinary returns the reason to leave out a binary or very large file, or "". Formats are detected by
// their first bytes, since an office document is a zip too.
func (p *packer) searchBinary(ctx context.Context, file *io.SectionReader) (reason string) {
	if p.keepSecrets {
		return ""
	}
	switch err := (&secretSearch{ctx: ctx, secrets: p.secrets}).file(file, 0); {
	case err == nil:
		return ""
	case errors.Is(err, errHoldsSecret):
		return reasonEmbeddedSecret
	default:
		return errUnsearchable.Error()
	}
}

func (s *secretSearch) file(source io.Reader, depth int) error {
	r := bufio.NewReader(source)
	head, err := r.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	hasMagic := func(magics ...string) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
	}
	switch {
	case depth > maxNesting, hasMagic("\xfd7zXZ\x00", "\x28\xb5\x2f\xfd", "7z\xbc\xaf\x27\x1c", "Rar!\x1a\x07"):
		return errUnsearchable
	case hasMagic("\x1f\x8b\x08"):
		inner, err := gzip.NewReader(r)
		if err != nil {
			return err
		}
		return s.file(inner, depth+1)
	case hasMagic("BZh") && bytes.Index(head, []byte("1AY&SY")) == 4:
		return s.file(bzip2.NewReader(r), depth+1)
	case hasMagic("PK\x03\x04"):
		if file, ok := source.(*io.SectionReader); ok {
			return s.zip(file, depth)
		}
		data, err := io.ReadAll(io.LimitReader(r, maxNestedZip+1))
		if err != nil || len(data) > maxNestedZip {
			return errUnsearchable
		}
		return s.zip(section(data), depth)
	case len(head) == 512 && string(head[257:262]) == "ustar":
		return s.tar(tar.NewReader(r), depth)
	default:
		return s.stream(r)
	}
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func (s *secretSearch) zip(file *io.SectionReader, depth int) error {
	if err := s.stream(io.NewSectionReader(file, 0, file.Size())); err != nil {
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

func (s *secretSearch) tar(archive *tar.Reader, depth int) error {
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

func (s *secretSearch) member(name string, r io.Reader, depth int) error {
	if s.secrets.Holds(name) || !strings.HasSuffix(name, "/") && IsCredentialStore(strings.ToLower(path.Base(name)), false) {
		return errHoldsSecret
	}
	return s.file(r, depth+1)
}

// stream searches r in chunks that overlap by more than the length of a secret.
func (s *secretSearch) stream(r io.Reader) error {
	const size, overlap = 256 << 10, 8 << 10
	for chunk := []byte(nil); ; chunk = chunk[len(chunk)-overlap:] {
		more, err := io.ReadAll(io.LimitReader(r, size))
		chunk, s.read = append(chunk, more...), s.read+int64(len(more))
		switch {
		case s.secrets.Holds(string(chunk)), s.holdsWide(chunk):
			return errHoldsSecret
		case err != nil, s.read > maxUnpacked, s.ctx.Err() != nil:
			return errUnsearchable
		case len(more) < size:
			return nil
		}
	}
}

// holdsWide reports whether chunk holds a secret with a zero byte beside each letter, as UTF-16 has. Longer runs of zeros are padding.
func (s *secretSearch) holdsWide(chunk []byte) bool {
	return bytes.Contains(chunk, []byte{0}) && !bytes.Contains(chunk, []byte{0, 0, 0}) &&
		s.secrets.Holds(strings.ReplaceAll(string(chunk), "\x00", ""))
}

// addLarge packs a file too large to hold in memory. It works on a copy, so that what it has
// searched is what it packs.
func (p *packer) addLarge(ctx context.Context, it item) error {
	source, err := os.Open(it.source)
	if err != nil {
		p.leaveOut(it.name, p.warnMissing(it.name, reasonUnreadable))
		return nil
	}
	defer source.Close()
	file, err := os.Create(filepath.Join(p.tempDir, "large"))
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := io.Copy(file, &progressReader{ctx: ctx, r: source, size: it.info.Size(), progress: p.progress, note: "MiB of a large file"})
	if err != nil {
		return err
	}
	head := make([]byte, len(sqliteMagic))
	_, _ = file.ReadAt(head, 0) // a file that has shrunk to less is no database
	reason := reasonDatabase
	if !liveDatabase(it, head) {
		reason = p.searchBinary(ctx, io.NewSectionReader(file, 0, size))
	}
	if reason != "" {
		p.leaveOut(it.name, p.warnMissing(it.name, reason))
		return ctx.Err()
	}
	return p.writeFile(it, size, io.NewSectionReader(file, 0, size))
}

const sqliteMagic = "SQLite format 3\x00"

// liveDatabase reports whether a file that begins with head is a database that a program may be
// writing, or storing credentials in, rather than one that a skill ships with.
func liveDatabase(it item, head []byte) bool {
	inUse := slices.ContainsFunc([]string{"-wal", "-journal"}, func(suffix string) bool {
		info, err := os.Stat(it.source + suffix)
		return err == nil && info.Size() > 0
	})
	return bytes.HasPrefix(head, []byte(sqliteMagic)) && (inUse || !isSkillResource(it.name))
}
