package profile

import (
	"archive/tar"
	"bufio"
	"bytes"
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
	"time"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sessions"
	"cairn/store/sessions/transfer"
)

// packer writes what a plan lists.
type packer struct {
	*plan
	db          *sessions.DB
	top         string
	tempDir     string
	progress    store.Progress
	keepSecrets bool

	tar   *tar.Writer
	files int

	masked   int      // secrets
	maskedIn []string // the files that held them, other than settings
}

func (p *packer) write(ctx context.Context, tempFile string) error {
	file, err := os.OpenFile(tempFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := bufio.NewWriterSize(file, 1<<16)
	// Most of a large archive is search indexes, which a higher level barely shrinks.
	zip, _ := gzip.NewWriterLevel(buffer, gzip.BestSpeed) // fails only for an unknown level
	p.tar = tar.NewWriter(zip)
	for i, it := range p.items {
		if err := ctx.Err(); err != nil {
			return err
		}
		p.progress.Report(i, len(p.items), "files")
		if err := p.add(ctx, it); err != nil {
			return err
		}
	}
	return errors.Join(p.tar.Close(), zip.Close(), buffer.Flush(), file.Sync(), file.Close())
}

func (p *packer) add(ctx context.Context, it item) error {
	switch {
	case !p.keepSecrets && p.secrets.Holds(it.name):
		p.leaveOut(it.name, "its name holds a credential")
		return nil
	case it.info.IsDir():
		return p.tar.WriteHeader(
			&tar.Header{Typeflag: tar.TypeDir, Name: path.Join(p.top, it.name) + "/", Mode: 0o700, ModTime: it.info.ModTime().Truncate(time.Second)},
		)
	case it.name == stateDB:
		return p.addConversations(ctx, it)
	case slices.ContainsFunc(p.credentialFiles, func(credentials fs.FileInfo) bool { return os.SameFile(credentials, it.info) }):
		p.leaveOut(it.name, reasonCredentials)
		return nil
	}
	data, err := store.ReadFile(it.source)
	if store.Is(err, store.TooLong) && !isSettings(it.name) {
		return p.addLarge(ctx, it)
	} else if err != nil {
		p.leaveOut(it.name, p.warnMissing(it.name, reasonUnreadable))
		return nil //nolint:nilerr // it is listed and warned of, and the rest is still worth having
	}
	data, reason := p.content(ctx, it, data)
	if reason != "" {
		p.leaveOut(it.name, reason)
		return ctx.Err()
	}
	return p.writeFile(it, int64(len(data)), bytes.NewReader(data))
}

// writeFile packs a file. Its header names no owner, and keeps the time exactly, since search ranks by it.
func (p *packer) writeFile(it item, size int64, content io.Reader) error {
	p.files++
	err := p.tar.WriteHeader(&tar.Header{
		Typeflag: tar.TypeReg, Format: tar.FormatPAX, Name: path.Join(p.top, it.name),
		Size: size, Mode: int64(it.info.Mode().Perm()), ModTime: it.info.ModTime(),
	})
	if err == nil {
		_, err = io.Copy(p.tar, content)
	}
	return err
}

// content returns what the archive holds for a file, or the reason why it holds nothing.
func (p *packer) content(ctx context.Context, it item, data []byte) (clean []byte, reason string) {
	if liveDatabase(it, data) {
		return nil, p.warnMissing(it.name, reasonDatabase)
	}
	original, text := data, store.Decode(data).Text
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if strings.HasPrefix(first, "-----BEGIN") && strings.Contains(first, "PRIVATE KEY") {
		return nil, reasonCredentials
	}
	if p.keepSecrets {
		return data, ""
	}
	if isSettings(it.name) {
		if data, reason = p.maskSettings(it.name, data); reason != "" {
			return nil, reason
		}
		text = store.Decode(data).Text
	}
	if strings.Contains(text, "\x00") {
		if reason = p.searchBinary(ctx, section(data)); reason != "" {
			return nil, p.warnMissing(it.name, reason)
		}
		return data, ""
	}
	// Masking the bytes keeps the file's encoding and line ends, where those let every secret be found.
	masked, n := p.secrets.MaskCount(string(data))
	if text != string(data) && p.secrets.Holds(store.Decode([]byte(masked)).Text) {
		masked, n = p.secrets.MaskCount(text)
	}
	clean, err := store.KeepBadBytes(it.name, original, []byte(masked))
	if err != nil {
		return nil, p.warnMissing(it.name, "is not UTF-8, so its credentials cannot be cut out")
	}
	p.countMasked(it.name, n)
	return clean, ""
}

func (p *packer) countMasked(name string, n int) {
	if p.masked += n; n > 0 {
		p.maskedIn = append(p.maskedIn, name)
	}
}

// maskSettings returns a settings file without its credentials, or the reason why it must be left out.
func (p *packer) maskSettings(name string, data []byte) (clean []byte, reason string) {
	// Decode would change the line ends of UTF-8, which are to be kept.
	text, hadBOM := strings.CutPrefix(string(data), "\ufeff")
	if decoded := store.Decode(data); decoded.Encoding != store.UTF8 && decoded.Encoding != store.UTF8BOM {
		text = decoded.Text
	}
	masked, err := p.secrets.MaskSettings(text)
	switch {
	case err != nil:
		return nil, p.warnMissing(name, "cannot be parsed, so its credentials cannot be found")
	case masked.Reformatted && path.Ext(name) == ".json":
		return nil, p.warnMissing(name, "its credentials cannot be cut out")
	case masked.Reformatted:
		p.warnf("%s is in the archive without its comments and layout, since its credentials could not be cut out in place", name)
	case masked.Text == text:
		return data, ""
	case hadBOM:
		masked.Text = "\ufeff" + masked.Text
	}
	if p.masked += len(masked.Keys); len(masked.Keys) > 0 {
		keys := listFirstFew(slices.Compact(masked.Keys))
		p.warnf("credentials were removed from the archive's %s (%s); set them again after importing", name, keys)
	}
	return []byte(masked.Text), ""
}

// finalWarnings returns all the warnings, with any secret in them masked.
func (p *packer) finalWarnings() []string {
	if len(p.maskedIn) > 0 {
		p.warnf("secrets were replaced by %s in the archive's %s", guard.Mask, listFirstFew(p.maskedIn))
	}
	for i, warning := range p.warnings {
		p.warnings[i] = p.secrets.Mask(warning)
	}
	return p.warnings
}

// listFirstFew lists the first few names, and counts the rest.
func listFirstFew(names []string) string {
	const shown = 8
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

const stateDB = "state.db"

// addConversations packs a copy of the session store.
func (p *packer) addConversations(ctx context.Context, it item) error {
	p.progress.Report(0, 0, "copying conversations")
	var mask transfer.Masker
	if !p.keepSecrets {
		mask = p.secrets.MaskCount
	}
	backup := filepath.Join(p.tempDir, stateDB)
	masked, err := transfer.Backup(ctx, p.db, backup, mask)
	if store.Is(err, store.Damaged) {
		damage := store.Explain(err)
		return damage.Hintf("%s; or export the rest with --no-sessions", damage.Hint)
	} else if err != nil {
		return err
	}
	p.warnings = append(p.warnings, p.db.Warnings()...)
	p.countMasked(stateDB, masked)

	file, err := os.Open(backup)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size := info.Size()
	return p.writeFile(it, size, &progressReader{ctx: ctx, r: file, size: size, progress: p.progress, note: "MiB of conversations"})
}
