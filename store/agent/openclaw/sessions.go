package openclaw

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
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

var _ transcript.Agent = Agent{}

// listing is what is known of a session before its events are read.
type listing struct {
	transcript.Conversation
	created  time.Time // a fork's events from before then are copies
	subagent bool
	legacy   bool // it is a JSONL file
}

// Transcripts lists the sessions of all the home's agents: those in their databases, and the files of older versions.
func (Agent) Transcripts(ctx context.Context, home store.Home) (sources []transcript.Source, err error) {
	agents, err := os.ReadDir(home.Path("agents"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var all catalog
	for _, entry := range agents {
		dir := home.Path("agents", entry.Name())
		if !files.IsDir(dir) {
			continue
		}
		path := filepath.Join(dir, agentDatabase)
		failure := readDatabase(ctx, path, func(d database) error { return all.addDatabase(ctx, d, path) })
		if failure != nil && !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, fmt.Errorf("%s: %w", files.AbbreviateHome(path), failure))
		}
		err = errors.Join(err, all.addFiles(filepath.Join(dir, "sessions")))
	}
	return all.sources(), err
}

// catalog gathers sessions. A subagent names its parent by key, and that may be another agent's.
type catalog struct {
	found   []transcript.Source // with a listing whose SubagentOf is still a key
	seen    map[string]bool
	current map[string]string // the id of each key's session
}

// claim reports whether id is new. A file that was imported into a database may still be there.
func (c *catalog) claim(id string) bool {
	if c.seen == nil {
		c.seen, c.current = map[string]bool{}, map[string]string{}
	}
	known := c.seen[id]
	c.seen[id] = true
	return !known
}

func (c *catalog) add(source transcript.Source, key string, l listing) {
	if l.Handle != "" {
		c.current[key] = source.ID
	}
	l.subagent = strings.Contains(key, ":subagent:")
	if !l.subagent { // a chat that was only opened from another is the person's own
		l.SubagentOf = ""
	}
	source.Listing = l
	c.found = append(c.found, source)
}

func (c *catalog) sources() []transcript.Source {
	for i := range c.found {
		s := &c.found[i]
		l := s.Listing.(listing)
		l.SubagentOf = c.current[l.SubagentOf]
		s.Listing, s.Stamp = l, s.Stamp+fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, l.Conversation)))
	}
	return c.found
}

func milliseconds(text string) time.Time {
	n, _ := strconv.ParseInt(text, 10, 64) // a missing time is the earliest
	return time.UnixMilli(n)
}

// addDatabase lists the sessions of one agent. A deleted one has no window. It reads no text, so that it stays cheap.
func (c *catalog) addDatabase(ctx context.Context, d database, path string) error {
	windows, err1 := d.byKey(ctx, "session_windows",
		"session_id session_key previous_session_id created_at updated_at transcript_updated_at channel model spawned_by", "")
	nodes, err2 := d.byKey(ctx, "session_nodes",
		"session_key current_session_id label display_name archived_at pinned_at parent_session_key spawned_by fork_source_session_id", "")
	rewrites, err3 := d.byKey(ctx, "transcript_rewrite_watermarks", "session_id generation", "")
	branches, err4 := d.byKey(ctx, "session_transcript_index_state", "session_id indexed_seq leaf_event_id needs_rebuild", "")
	if err := cmp.Or(err1, err2, err3, err4); err != nil || len(windows) == 0 {
		return err
	}
	if err := dropSuperseded(ctx, d, windows, c.claim); err != nil {
		return err
	}
	lastEvent, err := d.tx.PrepareContext(ctx, `SELECT coalesce(max(seq), 0) FROM transcript_events WHERE session_id = ?`)
	if err != nil {
		return err
	}
	defer lastEvent.Close()
	for _, id := range slices.Sorted(maps.Keys(windows)) {
		w, events := windows[id], int64(0)
		if err := lastEvent.QueryRowContext(ctx, id).Scan(&events); err != nil {
			return err
		}
		key := w["session_key"]
		node, l := nodes[key], listing{created: milliseconds(w["created_at"])}
		l.Model, l.Origin, l.Archived = w["model"], w["channel"], node["archived_at"] != ""
		l.SubagentOf = cmp.Or(w["spawned_by"], node["spawned_by"], node["parent_session_key"])
		if node["current_session_id"] == id {
			l.Handle, l.Title = key, cmp.Or(node["label"], node["display_name"])
			l.Pinned, l.ForkOf = node["pinned_at"] != "", node["fork_source_session_id"]
		}
		if strings.Contains(key, ":cron:") { // each run of a job is a window of its own
			l.Origin, l.Title = "cron", cmp.Or(node["label"], node["display_name"])
		}
		const usualEventBytes = 1000
		if c.claim(id) {
			c.add(transcript.Source{
				ID: id, Paths: []string{path}, Size: events * usualEventBytes, Modified: milliseconds(w["updated_at"]),
				Stamp: fmt.Sprintln(events, w["transcript_updated_at"], rewrites[id]["generation"], branches[id]),
			}, key, l)
		}
	}
	return nil
}

// dropSuperseded removes each window that a later one began as a copy of, as after a rewind, and passes its id to dropped.
func dropSuperseded(ctx context.Context, d database, windows map[string]row, dropped func(id string) bool) error {
	for _, w := range slices.Collect(maps.Values(windows)) {
		earlier := w["previous_session_id"]
		if windows[earlier] == nil || windows[earlier]["session_key"] != w["session_key"] || earlier == w["session_id"] {
			continue
		}
		starts, err := d.byKey(ctx, "transcript_events", "session_id event_json event_zstd",
			"WHERE session_id IN (?, ?) AND seq = 1", earlier, w["session_id"])
		if err != nil {
			return err
		}
		if len(starts) == 2 && eventKey(eventOf(starts[earlier])) == eventKey(eventOf(starts[w["session_id"]])) {
			delete(windows, earlier)
			dropped(earlier)
		}
	}
	return nil
}

// keyOf returns the key that leads to a session, or "".
func keyOf(home store.Home, id string) string {
	sources, _ := Agent{}.Transcripts(context.Background(), home) // those that can be read are enough
	if i := slices.IndexFunc(sources, func(s transcript.Source) bool { return s.ID == id }); i >= 0 {
		return sources[i].Listing.(listing).Handle
	}
	return ""
}

// eventOf returns the event in a row of transcript_events, where a long one is compressed. A damaged one is nil.
func eventOf(r row) transcript.Value {
	if r["event_zstd"] == "" {
		return transcript.Value(r["event_json"])
	}
	data, err := zstd.DecodeTo(nil, []byte(r["event_zstd"]))
	if err != nil {
		return nil
	}
	return data
}

// Parse reads a whole session, since OpenClaw may rewrite any of its events.
func (Agent) Parse(ctx context.Context, _ store.Home, source transcript.Source, checkpoint []byte, emit func(transcript.Message) error,
) (transcript.Conversation, error) {
	if checkpoint != nil {
		return transcript.Conversation{}, transcript.ErrRewritten
	}
	l, _ := source.Listing.(listing)
	p, path := newParser(l, emit), source.Paths[0]
	var err error
	if l.legacy {
		lines := transcript.Lines{Each: func(line []byte, _ int64) error { return p.add(line, "") }}
		_, err = lines.ReadFile(ctx, path, transcript.Position{})
	} else {
		err = readDatabase(ctx, path, func(d database) error { return p.readSession(ctx, d, path, source.ID) })
	}
	return p.finish(), err
}

// readSession parses a session's events, and takes its live branch from the database if that is up to date.
func (p *parser) readSession(ctx context.Context, d database, path, id string) error {
	const ofSession = "WHERE session_id = ?"
	cold := func(r row) error { return p.readCold(ctx, r, filepath.Join(path, "..", "..", "sessions", "cold")) }
	if err := d.each(ctx, "session_transcript_cold_archives", "archive_name archive_blob", cold, ofSession, id); err != nil {
		return err
	}
	var lastSeq string
	event := func(r row) error {
		lastSeq = r["seq"]
		return p.add(eventOf(r), lastSeq)
	}
	if err := d.each(ctx, "transcript_events", "seq event_json event_zstd", event, ofSession+" ORDER BY seq", id); err != nil {
		return err
	}
	state, err := d.byKey(ctx, "session_transcript_index_state", "session_id indexed_seq needs_rebuild", ofSession, id)
	if err == nil && state[id]["needs_rebuild"] == "0" && state[id]["indexed_seq"] == lastSeq {
		p.active, err = d.byKey(ctx, "session_transcript_active_events", "event_seq", ofSession, id)
	}
	return err
}

// readCold parses the events that OpenClaw moved to cold storage: compressed rows, in the database or in a file in dir.
func (p *parser) readCold(ctx context.Context, archive row, dir string) error {
	var packed io.Reader = strings.NewReader(archive["archive_blob"])
	if archive["archive_blob"] == "" {
		file, err := files.Open(filepath.Join(dir, filepath.Base(archive["archive_name"])), os.O_RDONLY, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		packed = file
	}
	rows, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer rows.Close()
	_, err = transcript.Lines{Each: func(line []byte, _ int64) error {
		if v := transcript.Value(line); v.Get("kind").Is("event") {
			return p.add(transcript.Value(v.Get("row", "event_json").Text()), string(v.Get("row", "seq")))
		}
		return nil
	}}.Read(ctx, rows, 0)
	return err
}
