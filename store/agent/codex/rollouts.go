package codex

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/transcript"
)

const (
	sessionsDir = "sessions"
	archiveDir  = "archived_sessions"
	titlesFile  = "session_index.jsonl"
)

// rollout is one transcript file. A thread starts in one, and each rewind adds another.
type rollout struct {
	id, thread string
	path       string
	info       fs.FileInfo
	archived   bool
}

// parseRolloutName splits rollout-TIME-THREAD[_ID].jsonl[.zst]. A thread's first rollout has the thread's id.
func parseRolloutName(name string) (thread, id string, ok bool) {
	const prefix = len("rollout-2006-01-02T15-04-05-")
	ids, ok := strings.CutSuffix(strings.TrimSuffix(name, ".zst"), ".jsonl")
	if !ok || !strings.HasPrefix(ids, "rollout-") || len(ids) <= prefix {
		return "", "", false
	}
	thread, id, _ = strings.Cut(ids[prefix:], "_")
	return thread, cmp.Or(id, thread), !strings.ContainsAny(ids, " (") // as in the name of a copy that a file manager made
}

func (r *rollout) compressed() bool { return strings.HasSuffix(r.path, ".zst") }

// read passes on the lines from offset, which counts decompressed bytes. It ends without an error at [errStop].
func (r *rollout) read(ctx context.Context, offset int64, lines transcript.Lines) error {
	file, err := files.Open(r.path, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	var in io.Reader = file
	if r.compressed() {
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(file, zstd.WithDecoderConcurrency(1)); err != nil {
			return err
		}
		defer decoder.Close()
		in = decoder
		_, err = io.CopyN(io.Discard, in, offset)
	} else {
		_, err = file.Seek(offset, io.SeekStart)
	}
	if err == nil {
		_, err = lines.Read(ctx, in, offset)
	}
	// A compressed file that is cut short keeps the lines before the cut.
	if errors.Is(err, errStop) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

var errStop = errors.New("no more lines are wanted")

// recordAt returns the record that starts at offset. It is empty if there is none.
func (r *rollout) recordAt(ctx context.Context, offset int64) (found record, err error) {
	err = r.read(ctx, offset, transcript.Lines{Shorten: headIsEnough, Each: func(line []byte, _ int64) error {
		found = parseRecord(slices.Clone(lastRecord(line)))
		return errStop
	}})
	return found, err
}

// lastTurn returns when the rollout's last turn began or, if it has none, when it was made.
func (r *rollout) lastTurn(ctx context.Context) (at time.Time, err error) {
	err = r.read(ctx, 0, transcript.Lines{Shorten: headIsEnough, Each: func(line []byte, offset int64) error {
		if record := parseRecord(line); offset == 0 || record.kind.Is("turn_context") {
			at = record.time()
		}
		return nil
	}})
	return at, err
}

// startsLine reports whether offset is known to follow a line feed.
func (r *rollout) startsLine(offset int64) bool {
	file, err := files.Open(r.path, os.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	var last [1]byte
	_, err = file.ReadAt(last[:], offset-1)
	return err == nil && last[0] == '\n' && !r.compressed()
}

// catalog is the rollouts and titles of a home. Codex's database lists them too, but can miss some, so it is not read.
type catalog struct {
	rollouts map[string]*rollout   // by their own id
	threads  map[string][]*rollout // oldest first
	titles   map[string]string     // by thread
}

// readCatalog lists the rollouts of home, and opens none. If a folder cannot be listed, it returns the rest with the error.
func readCatalog(ctx context.Context, home store.Home) (*catalog, error) {
	c := &catalog{rollouts: map[string]*rollout{}, threads: map[string][]*rollout{}, titles: map[string]string{}}
	unlisted := cmp.Or(c.addFolder(ctx, home.Path(sessionsDir), false, 3), c.addFolder(ctx, home.Path(archiveDir), true, 3))
	for _, r := range c.rollouts {
		c.threads[r.thread] = append(c.threads[r.thread], r)
	}
	for _, own := range c.threads {
		// The ids of rewinds begin with their time in UTC. The time in a file's name is local, and can go back.
		slices.SortFunc(own, func(a, b *rollout) int {
			return cmp.Compare(strings.TrimPrefix(a.id, a.thread), strings.TrimPrefix(b.id, b.thread))
		})
	}
	// A thread whose title cannot be read is shown by its first prompt.
	_, _ = transcript.Lines{Each: func(line []byte, _ int64) error {
		if entry := transcript.Value(line); entry.Get("thread_name").IsString() {
			c.titles[entry.Get("id").Text()] = strings.TrimSpace(entry.Get("thread_name").Text())
		}
		return nil
	}}.ReadFile(ctx, home.Path(titlesFile), transcript.Position{})
	return c, cmp.Or(ctx.Err(), unlisted)
}

// addFolder adds the rollouts in dir and up to depth folders below it. It follows links, since big homes get spread over disks.
func (c *catalog) addFolder(ctx context.Context, dir string, archived bool, depth int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, unlisted := os.ReadDir(dir)
	if errors.Is(unlisted, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		path := dir + string(filepath.Separator) + entry.Name()
		info, err := os.Stat(path)
		thread, id, ok := parseRolloutName(entry.Name())
		switch known := c.rollouts[id]; {
		case err != nil: // it has just been moved
		case info.IsDir() && depth > 0:
			unlisted = cmp.Or(unlisted, c.addFolder(ctx, path, archived, depth-1))
		case ok && info.Mode().IsRegular() && (known == nil || known.compressed()):
			c.rollouts[id] = &rollout{id: id, thread: thread, path: path, info: info, archived: archived}
		}
	}
	return unlisted
}

// Transcripts lists the threads of home. A stamp covers the title and the archive too, since those change no rollout's bytes.
func (Agent) Transcripts(ctx context.Context, home store.Home) ([]transcript.Source, error) {
	c, err := readCatalog(ctx, home)
	sources := make([]transcript.Source, 0, len(c.threads))
	for id, own := range c.threads {
		source := transcript.Source{ID: id, Listing: c}
		for _, r := range own {
			source.AddFile(r.path, r.info)
		}
		source.Stamp += strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(c.titles[id]))), 36)
		if own[len(own)-1].archived {
			source.Stamp += " archived"
		}
		sources = append(sources, source)
	}
	return sources, err
}
