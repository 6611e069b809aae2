package storetest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// recordedUser is the user's folder that the recorded homes name.
const recordedUser = "/home/sam"

// Recorded is a user's folder that a real agent wrote, with the answers of its expected.json.
// Absolute paths lead into User, and the others start from it.
type Recorded struct {
	User string `json:"home"`
	JSON []byte `json:"-"` // all of expected.json, for the fields of one agent

	GitRoots        []string          `json:"git_roots"`
	Sessions        []RecordedSession `json:"sessions"`
	NotSessions     []string          `json:"not_sessions"`
	MustNotFind     []string          `json:"must_not_find"`
	Optional        map[string]string `json:"optional"`
	NextSession     []RecordedStart   `json:"next_session"`
	SkillsNotListed map[string]string `json:"skills_not_listed"`
}

// RecordedSession is a conversation that must be listed.
type RecordedSession struct {
	ID, Title, Project string

	UserTurns      int            `json:"user_turns"`
	AssistantTurns int            `json:"assistant_turns"`
	MustFind       []string       `json:"must_find"`
	MustNotFind    []string       `json:"must_not_find"`
	ForkedFrom     string         `json:"forked_from"`
	MemoryWrites   []string       `json:"memory_writes"`
	SkillUses      map[string]int `json:"skill_uses"`
}

// RecordedStart is what the agent sent when it was started in Cwd.
type RecordedStart struct {
	Cwd         string
	Skills      []struct{ Name, Description, Path string }
	MemoryFiles []struct {
		Path, Text string
		Truncated  bool
	} `json:"memory_files"`
}

// Path joins a slash-separated name onto the user's folder.
func (r Recorded) Path(name string) string { return filepath.Join(r.User, filepath.FromSlash(name)) }

// AgentFixture unpacks the recorded home "claude-code", "codex" or "openclaw" into a new user's folder, as
// [Isolate] makes it. It skips the test when CAIRN_FIXTURES is unset.
func AgentFixture(tb testing.TB, name string) Recorded {
	tb.Helper()
	return UnpackAgentFixture(tb, name, Isolate(tb))
}

// UnpackAgentFixture is [AgentFixture] into a given folder, and leaves the environment alone. Several fixtures may share
// a folder for their conversations, but the later one's project files replace the earlier one's.
func UnpackAgentFixture(tb testing.TB, name, user string) Recorded {
	tb.Helper()
	slug := strings.NewReplacer("/", "-").Replace(recordedUser)
	moved := strings.NewReplacer(recordedUser, user, slug, regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(user, "-"))
	r := Recorded{JSON: []byte(moved.Replace(Read(tb, Fixture(tb, name+"/expected.json"))))}
	must(tb, json.Unmarshal(r.JSON, &r))

	files := untar(tb, Fixture(tb, name+"/home.tar.gz"))
	done := map[string]rewritten{}
	// A rollout's name begins with its time, so one that another builds on is rewritten first.
	byName := func(a, b string) int { return strings.Compare(filepath.Base(a), filepath.Base(b)) }
	for _, file := range slices.SortedFunc(maps.Keys(files), byName) {
		path, text := r.Path(moved.Replace(strings.TrimPrefix(file, "home/"))), files[file]
		if strings.HasSuffix(file, ".sqlite") {
			Write(tb, path, text)
			moveInDatabase(tb, path, user)
			continue
		}
		plain, compressed := strings.CutSuffix(file, ".zst")
		if compressed {
			data, err := zstd.DecodeTo(nil, []byte(text))
			must(tb, err)
			text = string(data)
		}
		after := moveOffsets(moved.Replace(text), done)
		id := strings.TrimSuffix(plain, ".jsonl")
		done[id[max(0, len(id)-36):]] = rewritten{text, after}
		if compressed {
			after = string(zstd.EncodeTo(nil, []byte(after)))
		}
		Write(tb, path, after)
	}
	for _, root := range r.GitRoots {
		must(tb, os.MkdirAll(filepath.Join(root, ".git"), 0o700))
	}
	return r
}

type rewritten struct{ before, after string }

var historyBase = regexp.MustCompile(`("history_base":\{"thread_id":"([^"]+)"[^}]*"end_byte_offset":)(\d+)`)

// moveOffsets corrects the byte offsets by which a Codex rollout points into others, which done holds by rollout id.
func moveOffsets(text string, done map[string]rewritten) string {
	return historyBase.ReplaceAllStringFunc(text, func(match string) string {
		parts := historyBase.FindStringSubmatch(match)
		base := done[parts[2]]
		offset, _ := strconv.Atoi(parts[3]) // only digits match
		lines := strings.SplitAfter(base.after, "\n")[:strings.Count(base.before[:offset], "\n")]
		return parts[1] + strconv.Itoa(len(strings.Join(lines, "")))
	})
}

// untar returns the regular files of a .tar.gz by name.
func untar(tb testing.TB, path string) map[string]string {
	tb.Helper()
	unzipped, err := gzip.NewReader(strings.NewReader(Read(tb, path)))
	must(tb, err)
	files := map[string]string{}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		must(tb, err)
		if header.Typeflag == tar.TypeReg {
			var data bytes.Buffer
			_, err = data.ReadFrom(archive)
			must(tb, err)
			files[strings.TrimPrefix(header.Name, "./")] = data.String()
		}
	}
}

// moveInDatabase rewrites the user's folder in every text column of a SQLite file.
func moveInDatabase(tb testing.TB, path, user string) {
	tb.Helper()
	db, err := sql.Open("sqlite", path+"?_pragma=synchronous(off)")
	must(tb, err)
	var script string
	must(tb, db.QueryRowContext(tb.Context(), `
		SELECT group_concat(format('UPDATE "%w" SET "%w" = replace("%w", %Q, %Q) WHERE instr("%w", %Q);',
			t.name, c.name, c.name, ?1, ?2, c.name, ?1), '')
		FROM pragma_table_list t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type = 'TEXT'
			AND t.name NOT LIKE 'sqlite%'`, recordedUser, user).Scan(&script))
	_, err = db.ExecContext(tb.Context(), script)
	must(tb, errors.Join(err, db.Close()))
}
