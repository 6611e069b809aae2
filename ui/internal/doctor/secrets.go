package doctor

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// maxScanned is how many bytes of conversations are searched for secrets, newest first.
const maxScanned = 256 << 20

// detector finds secrets by their shape, and those that the home is configured with.
type detector struct{ configured []string }

func newDetector(home store.Home) detector {
	// Under a name such as SSH_KEY there may be a mere path, or a word.
	return detector{slices.DeleteFunc(home.Secrets().Values(), func(s string) bool {
		return len(s) < 12 || !strings.ContainsAny(s, "0123456789") || filepath.IsAbs(s) || s[0] == '~' || s[0] == '$'
	})}
}

// find yields the offset and the kind of the secrets in text.
func (d detector) find(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		shaped := false
		for at, kind := range store.FindSecrets(text) {
			if shaped = true; !yield(at, kind) {
				return
			}
		}
		for _, secret := range d.configured {
			if at := strings.Index(text, secret); at >= 0 && !shaped && !yield(at, "a credential that the agent is configured with") {
				return
			}
		}
	}
}

// kinds adds the kinds of the secrets in text to known, without repeats.
func (d detector) kinds(known []string, text string) []string {
	for _, kind := range d.find(text) {
		if !slices.Contains(known, kind) {
			known = append(known, kind)
		}
	}
	return known
}

func (e *exam) checkStoredSecrets(ctx context.Context, secrets detector) {
	const name = "secrets.memory"
	var entryFiles []string
	for _, target := range memory.Targets() {
		file, _ := e.memory.Read(target) // memory.format has reported a failure
		for i, entry := range file.Entries {
			if kinds := secrets.kinds(nil, entry.Text); kinds != nil {
				e.warn(name, "Entry %d of %s holds %s", i+1, file.Name(), strings.Join(kinds, " and ")).
					next("revoke the secret, then erase it and its history with `cairn memory purge TEXT`")
			}
		}
		entryFiles = append(entryFiles, file.Path)
	}
	places := []string{"memories", "SOUL.md", "pending/memory", "cairn/backups"}
	for _, file := range []string{"MEMORY.md*", "USER.md*", "IDENTITY.md*", "SCRATCHPAD.md*", "memory"} {
		matches, _ := fs.Glob(os.DirFS(e.Home.Dir), path.Join(store.SeroWorkspace, file)) // the pattern is valid
		places = append(places, matches...)
	}
	for file, text := range e.texts(ctx, places, entryFiles) {
		for at, kind := range secrets.find(text) {
			e.warn(name, "Line %d of %s holds %s", 1+strings.Count(text[:at], "\n"), file, kind).
				next("revoke the secret, then take it and any others out of that file in an editor")
			break
		}
	}
	if !e.found(name) { // else the history is bound to repeat what has been found
		for _, text := range e.texts(ctx, []string{"cairn/journal/memory"}, nil) {
			if kinds := secrets.kinds(nil, text); kinds != nil {
				e.warn(name, "cairn's history of memory still holds %s", strings.Join(kinds, " and ")).
					next("find it with `cairn memory history`, then erase it with `cairn memory purge TEXT`")
				break
			}
		}
	}
	e.pass(name, "No secrets found in memory, notes, daily logs or backups")
}

// texts yields the files at or below places, by their paths from the home, apart from those in except.
func (e *exam) texts(ctx context.Context, places, except []string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, place := range places {
			done := false
			// Unlike filepath's, this walk enters a place that is a link.
			_ = fs.WalkDir(os.DirFS(e.Home.Dir), place, func(file string, entry fs.DirEntry, _ error) error { // what cannot be read is passed over
				skipped := slices.Contains(except, e.Home.Path(file))
				if skipped && entry.IsDir() {
					return fs.SkipDir
				}
				if text, err := store.ReadText(e.Home.Path(file)); err == nil && !skipped {
					done = !yield(file, text.Text)
				}
				if done = done || ctx.Err() != nil; done {
					return fs.SkipAll
				}
				return nil
			})
			if done {
				return
			}
		}
	}
}

// spoken is the secrets in conversations.
type spoken struct {
	sessions []string            // those that hold any, newest first
	kinds    map[string][]string // by session
	messages int                 // how many were searched
	bytes    int
	err      error
}

// search reads conversations up to maxScanned, and tells progress how many messages it has read.
func (d detector) search(ctx context.Context, db *sessions.DB, progress func(messages int)) spoken {
	// Tools' calls and results are JSON, once or twice over. Escaped, a quote hides a value and a line end joins two.
	unescape := strings.NewReplacer(`\\\"`, `"`, `\"`, `"`, `\\n`, "\n", `\n`, "\n")
	s := spoken{kinds: map[string][]string{}}
	s.err = db.EachText(ctx, func(id string, texts ...string) bool {
		found := s.kinds[id]
		for _, text := range texts {
			if s.bytes += len(text); strings.Contains(text, `\`) {
				text = unescape.Replace(text)
			}
			found = d.kinds(found, text)
		}
		if found != nil {
			if s.kinds[id] == nil {
				s.sessions = append(s.sessions, id)
			}
			s.kinds[id] = found
		}
		if s.messages++; s.messages%500 == 0 {
			progress(s.messages)
		}
		return s.bytes < maxScanned
	})
	return s
}

func (e *exam) reportSpoken(s spoken, messages int) {
	const name = "secrets.sessions"
	if s.err != nil {
		e.warn(name, "The conversations could not all be searched for secrets: %s", cause(s.err)).next("run `cairn doctor` again")
	}
	for _, id := range s.sessions {
		e.warn(name, "Session %s holds %s", store.Redact(id), strings.Join(s.kinds[id], " and ")).
			next("revoke the secret; `cairn sessions delete %s` removes the conversation", argument(store.Redact(id)))
	}
	if s.bytes >= maxScanned && s.messages < messages {
		e.add(name, store.StatusOK, "Only the newest %s of %s messages were searched for secrets", number(s.messages), number(messages))
	}
	e.pass(name, "No secrets found in %s", english.Plural(s.messages, "message", "messages"))
}
