package reliability

import (
	"archive/tar"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cairn/store/storetest"
)

var (
	// varying matches what differs between two runs of one command: times, and random ids.
	varying = regexp.MustCompile(
		`\d{8}_\d{6}_[0-9a-f]+|\d{8}T\d{6}\.\d+Z|mem-[0-9a-z]+|(\d{4}-\d\d-\d\d[T ])?\d\d:\d\d(:\d\d)?(\.\d+)?(Z|\+00:00)?|\b[0-9a-f]{40}\b`,
	)

	// temporary matches what a finished command must not leave behind.
	temporary = regexp.MustCompile(
		`^tmp/.|/deleting/.|\.tmp(/|$)|\.(staged|pending)$|\.db\.new$|/\.new-|(^|/)\.cairn-(import|export)-|/cairn-(staging|change)(/|$)|\.yaml\.lock\.|engrams\.yaml\.lock$`,
	)

	// ignoredFiles matches files that are not the user's data, or are only ever appended to.
	ignoredFiles = regexp.MustCompile(
		`^\.(cache|local/state)/cairn/|^home/cairn/(journal|debug|doctor|trash\.expired|purged|index|state\.db\.writing)|\.lock$|\.db-(wal|shm|journal)$|audit\.log$|/history/|\.git/|\.cairn-sync\.json$`,
	)
)

// A state is what a sandbox holds.
type state struct {
	items     map[string]string // the content of each file, and of each session, less what is varying
	tempFiles []string          // temporary files and folders
	logged    bool              // SQLite's log or journal holds something
}

func (w sandbox) state(t *testing.T) state {
	t.Helper()
	s := state{items: map[string]string{}, tempFiles: w.tempFiles(t)}
	must(t, fs.WalkDir(os.DirFS(string(w)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case temporary.MatchString(name):
		case strings.HasSuffix(name, "-wal"), strings.HasSuffix(name, "-journal"):
			s.logged = s.logged || storetest.Read(t, w.path(name)) != ""
		case entry.IsDir(), ignoredFiles.MatchString(name):
		case path.Base(name) == "state.db":
			s.addSessions(t, w, name)
		case path.Dir(name) == "home/cairn/trash":
			s.addTrashed(t, w.path(name))
		case strings.HasSuffix(name, ".tar.gz"):
			s.items[name] = archiveNames(t, w.path(name))
		default:
			s.add(name, storetest.Read(t, w.path(name)))
		}
		return nil
	}))
	return s
}

func (w sandbox) tempFiles(t *testing.T) (names []string) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS(string(w)), ".", func(name string, _ fs.DirEntry, err error) error {
		if temporary.MatchString(name) {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// add tells apart, by their content, the items whose names vary.
func (s state) add(name, content string) {
	content = varying.ReplaceAllString(content, "*")
	if varying.MatchString(name) {
		name = varying.ReplaceAllString(name, "*") + " " + content
	}
	s.items[name] = content
}

// addSessions checks a database and adds its sessions. It opens a copy, so that recovering from the
// crash is left to the program.
func (s state) addSessions(t *testing.T, w sandbox, name string) {
	t.Helper()
	dir := t.TempDir()
	defer os.RemoveAll(dir)
	for _, side := range []string{"", "-wal", "-journal"} {
		if data, err := os.ReadFile(w.path(name + side)); err == nil {
			storetest.Write(t, filepath.Join(dir, "state.db"+side), string(data))
		}
	}
	db, err := sql.Open("sqlite", filepath.Join(dir, "state.db")+"?_pragma=synchronous(off)")
	must(t, err)
	defer db.Close()
	if len(column(t, db, "SELECT name FROM sqlite_master")) == 0 {
		return
	}
	checkIntegrity(t, db)
	for _, row := range column(t, db, `SELECT id || '|' || json_array(title, end_reason, message_count,
		(SELECT json_group_array(content ORDER BY id) FROM messages WHERE session_id = s.id)) FROM sessions s`) {
		id, content, _ := strings.Cut(row, "|")
		s.add(name+":"+id, content)
	}
}

// addTrashed reads a file of the trash to its end, and adds the sessions in it.
func (s state) addTrashed(t *testing.T, file string) {
	t.Helper()
	zip, err := gzip.NewReader(strings.NewReader(storetest.Read(t, file)))
	must(t, err)
	for lines := json.NewDecoder(zip); ; {
		var session struct {
			ID       string
			Messages []struct{ Content string }
		}
		err := lines.Decode(&session)
		if errors.Is(err, io.EOF) {
			return
		}
		must(t, err)
		if session.ID != "" { // the first line is the file's index
			s.add("trash:"+session.ID, fmt.Sprint(session.Messages))
		}
	}
}

// archiveNames reads an archive to its end, and lists it.
func archiveNames(t *testing.T, file string) string {
	t.Helper()
	zip, err := gzip.NewReader(strings.NewReader(storetest.Read(t, file)))
	must(t, err)
	var names []string
	for archive := tar.NewReader(zip); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return strings.Join(names, "\n")
		}
		must(t, err)
		names = append(names, header.Name)
	}
}

// under returns the items whose names start with prefix.
func (s state) under(prefix string) map[string]string {
	items := maps.Clone(s.items)
	maps.DeleteFunc(items, func(name, _ string) bool { return !strings.HasPrefix(name, prefix) })
	return items
}

// unexpected describes each item whose content, or absence, matches none of the other states.
func (s state) unexpected(others ...state) (found []string) {
	names := maps.Clone(s.items)
	for _, other := range others {
		maps.Copy(names, other.items)
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		content, present := s.items[name]
		if !slices.ContainsFunc(others, func(other state) bool {
			theirs, there := other.items[name]
			return there == present && theirs == content
		}) {
			found = append(found, fmt.Sprintf("%.100s (present: %t) %.400q", name, present, content))
		}
	}
	return found
}

// holds reports whether text is in any item.
func (s state) holds(text string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.items)), func(content string) bool { return strings.Contains(content, text) })
}

// copyTree makes to a copy of from, modes and times included.
func copyTree(t *testing.T, from, to string) {
	t.Helper()
	must(t, os.RemoveAll(to))
	must(t, fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		must(t, err)
		info, err := entry.Info()
		must(t, err)
		if entry.IsDir() {
			return os.Mkdir(filepath.Join(to, name), info.Mode().Perm())
		}
		must(t, os.WriteFile(filepath.Join(to, name), []byte(storetest.Read(t, filepath.Join(from, name))), info.Mode().Perm()))
		return os.Chtimes(filepath.Join(to, name), info.ModTime(), info.ModTime())
	}))
}
