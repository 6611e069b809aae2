package profile

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"cairn/store"
	"cairn/store/files"
)

// The limits of an archive. A home of 100,000 messages packs to about half its size.
const (
	maxEntries = 200_000
	maxDepth   = 64
	maxRatio   = 200       // of the unpacked size to the packed one
	minLimit   = 256 << 20 // an archive may always unpack to this size
	maxBytes   = 64 << 30
	spareBytes = 64 << 20 // left free on the disk, for the agent's own writes
)

// appleDouble begins the ._ files in which tar on macOS keeps the attributes of others.
const appleDouble = "\x00\x05\x16\x07"

// reader unpacks one archive.
type reader struct {
	stream *io.LimitedReader // the archive without its compression
	tar    *tar.Reader
	top    string      // its one folder
	header *tar.Header // the current entry, or nil at the end
	name   string      // its slash-separated path from top

	diskOf func(dir string) (files.Disk, bool)

	limit, bytes   int64
	entries, files int
	links          []link
	warnings       []string
}

type link struct{ name, target string }

// newReader reads as far as the name of the folder in an archive of size bytes.
func newReader(packed io.Reader, size int64) (*reader, error) {
	zip, err := gzip.NewReader(bufio.NewReaderSize(packed, 1<<16))
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.EOF) {
		return nil, errNotProfile("it is not a .tar.gz")
	} else if err != nil {
		return nil, errDamaged(err)
	}
	r := &reader{diskOf: files.DiskOf, limit: min(maxBytes, max(minLimit, size*maxRatio)), warnings: []string{}}
	r.stream = &io.LimitedReader{R: zip, N: r.limit}
	r.tar = tar.NewReader(r.stream)
	if err := r.next(); err != nil {
		return nil, err
	}
	if r.header == nil {
		return nil, errNotProfile("it is empty")
	}
	return r, nil
}

// next moves to the next entry that belongs to the profile, and checks its path.
func (r *reader) next() (err error) {
	for {
		if r.header, err = r.tar.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return r.readError(err)
		}
		if r.entries++; r.entries > maxEntries {
			return errTooLarge("more than %d entries", maxEntries)
		}
		if r.header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		name := strings.ReplaceAll(r.header.Name, `\`, "/")
		if !filepath.IsLocal(name) || len(name) > 1 && name[1] == ':' || slices.Contains(strings.Split(name, "/"), "..") {
			return errRefused("the path %q leaves its folder", r.header.Name)
		}
		name = path.Clean(name)
		top, rest, _ := strings.Cut(name, "/")
		folder := r.header.Typeflag == tar.TypeDir
		switch {
		case name == "." && folder, rest == "" && r.header.Typeflag == tar.TypeReg && strings.HasPrefix(top, "._"):
			continue // the second is what tar on macOS adds beside each entry
		case strings.Count(name, "/") > maxDepth:
			return errTooLarge("folders more than %d deep", maxDepth)
		case rest == "" && !folder:
			return errNotProfile("%q is outside any folder", name)
		case r.top != "" && top != r.top:
			return errNotProfile("it has more than one top folder: %q and %q", r.top, top)
		}
		r.top, r.name = top, path.Clean(rest)
		return nil
	}
}

// unpack writes the contents of the top folder into dir, which is empty.
func (r *reader) unpack(ctx context.Context, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for r.header != nil {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.extract(root); err != nil {
			return explainCollision(r.name, err)
		}
		if err := r.next(); err != nil {
			return err
		}
	}
	// The checksum comes after the last entry.
	if _, err := io.Copy(io.Discard, r.stream); err != nil || r.stream.N == 0 {
		return r.readError(err)
	}
	return r.extractSymlinks(root)
}

// extract writes the current entry.
func (r *reader) extract(root *os.Root) error {
	if err := root.MkdirAll(path.Dir(r.name), 0o700); err != nil {
		return err
	}
	switch r.header.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(r.name, 0o700)
	case tar.TypeReg, tar.TypeGNUSparse:
		content := bufio.NewReaderSize(r.tar, 16)
		if head, _ := content.Peek(4); strings.HasPrefix(path.Base(r.name), "._") && string(head) == appleDouble {
			return nil
		}
		return r.extractFile(root, content, r.header.Size)
	case tar.TypeSymlink:
		r.links = append(r.links, link{r.name, r.header.Linkname})
		return nil
	case tar.TypeLink:
		return r.extractHardLink(root)
	default:
		return errRefused("%q is a device, a pipe or another special file", r.name)
	}
}

// extractHardLink turns a hard link to an earlier file of the archive into a file of its own.
func (r *reader) extractHardLink(root *os.Root) error {
	name, inside := strings.CutPrefix(path.Clean(r.header.Linkname), r.top+"/")
	info, err := root.Stat(name)
	if !inside || err != nil || !info.Mode().IsRegular() {
		return errRefused("the hard link %q does not lead to a file in its folder", r.name)
	}
	original, err := root.Open(name)
	if err != nil {
		return err
	}
	defer original.Close()
	return r.extractFile(root, original, info.Size())
}

func (r *reader) extractFile(root *os.Root, content io.Reader, size int64) error {
	if size > r.limit-r.bytes {
		return r.tooLarge()
	}
	r.bytes += size
	if disk, known := r.diskOf(root.Name()); known && size > disk.Free-spareBytes {
		return store.Errorf(store.Unavailable, "the disk of %s has too little room for %q (%s)", filepath.Dir(root.Name()), r.name, humanize.IBytes(uint64(size))).
			Hintf("free some space and try again")
	}
	// The owner may always read and write, nobody else may write, and no special bit is kept.
	file, err := root.OpenFile(r.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(r.header.Mode&0o755|0o600))
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, content); err != nil {
		return r.readError(err)
	}
	if err := file.Close(); err != nil {
		return err
	}
	r.files++
	_ = root.Chtimes(r.name, r.header.ModTime, r.header.ModTime) // a time that the disk cannot hold is no reason to fail
	return nil
}

// extractSymlinks comes last, so that nothing is written through a link, and checks the links only when
// all exist, since one can lead out by way of another.
func (r *reader) extractSymlinks(root *os.Root) error {
	escapes := func(l link) error { return errRefused("the link %q leads out of its folder, or in a circle", l.name) }
	for _, l := range r.links {
		if l.target == "" || path.IsAbs(l.target) || !filepath.IsLocal(path.Join(path.Dir(l.name), l.target)) {
			return escapes(l)
		}
		if err := root.Symlink(l.target, l.name); err != nil {
			return explainCollision(l.name, err)
		}
	}
	var dangling []string
	for _, l := range r.links {
		if _, err := root.Stat(l.name); errors.Is(err, fs.ErrNotExist) {
			dangling = append(dangling, l.name)
		} else if err != nil {
			return escapes(l)
		}
	}
	// Where these will lead once their targets appear cannot be checked now.
	for _, name := range dangling {
		if err := root.Remove(name); err != nil {
			return err
		}
	}
	if len(dangling) > 0 {
		r.warnings = append(r.warnings, "links that lead nowhere were left out: "+listFirstFew(dangling))
	}
	r.files += len(r.links) - len(dangling)
	return nil
}

// explainCollision explains the failure to create name, if another entry of the archive is the cause.
func explainCollision(name string, err error) error {
	if errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.ENOTDIR) {
		return errRefused("%q is in it twice, or shares its path with a link or a file", name)
	}
	return err
}

func (r *reader) readError(err error) error {
	if r.stream.N == 0 {
		return r.tooLarge()
	}
	return errDamaged(err)
}

func (r *reader) tooLarge() error {
	return errTooLarge("more than %s, the limit for one of its size", humanize.IBytes(uint64(r.limit)))
}

// errDamaged reports err as damage to the archive, unless the disk or an interrupt caused it.
func errDamaged(err error) error {
	if _, disk := errors.AsType[*fs.PathError](err); disk || errors.Is(err, context.Canceled) {
		return err
	}
	return store.Errorf(store.Damaged, "the archive is damaged or cut short: %w", err).Hintf("copy or export it again")
}

func errNotProfile(format string, args ...any) error {
	return store.Errorf(store.Damaged, "the file is not a profile archive: %s", fmt.Sprintf(format, args...)).
		Hintf("make one with `cairn profile export` or `hermes profile export`")
}

func errRefused(format string, args ...any) error {
	return store.Errorf(store.Blocked, "the archive is refused: %s", fmt.Sprintf(format, args...)).
		Hintf("export the profile again with `cairn profile export`, which stores only plain files")
}

func errTooLarge(format string, args ...any) error {
	return store.Errorf(store.TooLong, "the archive unpacks to %s", fmt.Sprintf(format, args...)).
		Hintf("if you trust it, unpack it into the profiles folder with tar")
}
