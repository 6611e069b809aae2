package doctor

import (
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/guard"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/sessions/trash"
	"cairn/store/skillcopy"
)

// maxScanned is how many bytes of conversations are searched for secrets, newest first.
const maxScanned = 256 << 20

// appendKinds adds the kinds of the secrets in text to known, without repeats.
func appendKinds(secrets *guard.Secrets, known []string, text string) []string {
	for _, kind := range secrets.Kinds(text) {
		if !slices.Contains(known, kind) {
			known = append(known, kind)
		}
	}
	return known
}

// firstSecret returns the line, from 1, and the kind of the first secret in text. The line is 0 if there is none.
func firstSecret(secrets *guard.Secrets, text string) (line int, kind string) {
	for at, kind := range secrets.Kinds(text) {
		return 1 + strings.Count(text[:at], "\n"), kind
	}
	return 0, ""
}

func (r *run) checkStoredSecrets(ctx context.Context, secrets *guard.Secrets) {
	const name = "secrets.memory"
	var entryFiles []string
	all, _ := r.mem.ReadAll() // memory.format has reported a failure
	for _, file := range all {
		for i, entry := range file.Entries {
			if found := appendKinds(secrets, nil, entry.Text); found != nil {
				r.Warn(name, "%s of %s holds %s", entryName(i, entry), file.Name(), strings.Join(found, " and ")).
					Hintf("revoke the secret, then erase it and its history with `cairn memory purge TEXT`")
			}
		}
		entryFiles = append(entryFiles, file.Path)
	}
	paths := []string{"memories", "SOUL.md", "pending/memory", "cairn/backups", "cairn/drafts"}
	for _, file := range []string{"MEMORY.md*", "USER.md*", "IDENTITY.md*", "SCRATCHPAD.md*", "memory"} {
		if workspace := r.Home.Layout().Workspace; workspace != "" {
			matches, _ := fs.Glob(os.DirFS(r.Home.Dir), path.Join(workspace, file)) // the pattern is valid
			paths = append(paths, matches...)
		}
	}
	r.eachFile(ctx, paths, entryFiles, func(file, text string) {
		if line, kind := firstSecret(secrets, text); line > 0 {
			r.Warn(name, "Line %d of %s holds %s", line, file, kind).
				Hintf("revoke the secret, take it out of that file in an editor, and erase its history with `cairn memory purge TEXT`")
		}
	})
	r.checkJournalSecrets(name, secrets)
	if !r.HasFault(name) { // a secret that has been reported may be there too
		r.eachFile(ctx, []string{"cairn/origins.json"}, nil, func(file, text string) {
			if found := appendKinds(secrets, nil, text); found != nil {
				r.Warn(name, "%s holds %s, which a deleted conversation wrote to memory", file, strings.Join(found, " and ")).
					Hintf("revoke the secret; `cairn memory history` shows its entry, and `cairn memory purge TEXT` erases that")
			}
		})
	}
	r.checkSkillCopySecrets(name, secrets)
	places := "memory"
	if r.mem.Has(memory.Daily) {
		places += ", notes, daily logs, backups"
	}
	r.Pass(name, "No secrets found in %s or cairn's journal", places)
}

// checkJournalSecrets reports each part of the journal that keeps a secret for undo.
func (r *run) checkJournalSecrets(name string, secrets *guard.Secrets) {
	repeats := r.HasFault(name)                    // a secret in memory is in its history too, and is reported once
	scopes, _ := os.ReadDir(r.Home.Own("journal")) // home.journal reports what cannot be read
	for _, scope := range scopes {
		records, _, _ := r.Home.Journal(scope.Name())
		file, found := secretInRecords(secrets, records)
		switch {
		case found == nil:
		case scope.Name() == "memory" || strings.HasPrefix(file, "memories/") || file == "SOUL.md":
			if !repeats {
				r.Warn(name, "cairn's history of memory still holds %s", strings.Join(found, " and ")).
					Hintf("revoke the secret; `cairn memory history` shows its entry, and `cairn memory purge TEXT` erases that")
			}
		default:
			r.Warn(name, "cairn/journal/%s holds %s, in a copy of %s", scope.Name(), strings.Join(found, " and "), secrets.Mask(file)).
				Hintf("revoke the secret, then erase the copy with `cairn memory purge TEXT`")
		}
	}
}

// checkSkillCopySecrets reports each file of a skill that has lost a secret which cairn's copies of it still hold.
// The lines that it still has are left alone, since many skills ship with examples of keys.
func (r *run) checkSkillCopySecrets(name string, secrets *guard.Secrets) {
	copies, err := skillcopy.Read(r.Home)
	if err != nil {
		r.Warn(name, "cairn/%s cannot be read, so changes to skills are not followed", skillcopy.Name).
			Hintf("upgrade cairn, or delete that file")
	}
	found := map[string][]string{}
	for key, past := range copies.Files {
		file := path.Join(key.Dir, key.File)
		current, _ := store.ReadText(r.Home.Path(file)) // one that is gone has no lines
		now := store.UnixLines(current.Text)
		for _, seen := range past {
			text := seen.Content.Text
			if text == now || seen.Shipped {
				continue
			}
			for at, kind := range secrets.Kinds(text) {
				line, _, _ := strings.Cut(text[at:], "\n")
				if !strings.Contains(now, line) && !slices.Contains(found[file], kind) {
					found[file] = append(found[file], kind)
				}
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(found)) {
		r.Warn(name, "cairn/%s holds %s, in a copy of %s", skillcopy.Name, strings.Join(found[file], " and "), secrets.Mask(file)).
			Hintf("revoke the secret, then erase the copy with `cairn memory purge TEXT`")
	}
}

// secretInRecords returns the first file whose journalled copies hold secrets, and their kinds.
func secretInRecords(secrets *guard.Secrets, records []store.Record) (file string, found []string) {
	for _, record := range records {
		for _, change := range record.Files {
			patch, _ := json.Marshal(change.Patch) // it was read from JSON
			for _, data := range [][]byte{change.Before, change.After, patch} {
				if utf8.Valid(data) {
					found = appendKinds(secrets, found, string(data))
				}
			}
			if found != nil {
				return change.Path, found
			}
		}
	}
	return "", nil
}

// checkTrashSecrets reports each deleted conversation that holds a secret and can still be restored.
func (r *run) checkTrashSecrets(ctx context.Context, secrets *guard.Secrets) {
	const name = "secrets.sessions"
	found := map[string][]string{}
	err := trash.EachText(ctx, r.sessions, func(id, text string) {
		if held := appendKinds(secrets, found[id], text); held != nil {
			found[id] = held
		}
	})
	if err != nil {
		r.Warn(name, "The trash could not all be searched for secrets: %s", checkup.Cause(err)).Hintf("`cairn sessions trash` says more")
	}
	for _, id := range slices.Sorted(maps.Keys(found)) {
		r.Warn(name, "Session %s, which is in the trash, holds %s", secrets.Mask(id), strings.Join(found[id], " and ")).
			Hintf("revoke the secret; `cairn sessions delete --permanent %s` erases the conversation", store.ShellQuote(secrets.Mask(id)))
	}
}

// eachFile calls visit with the path and text of each readable file at or below paths, which are relative to the home.
// It skips the absolute paths in except.
func (r *run) eachFile(ctx context.Context, paths, except []string, visit func(file, text string)) {
	for _, root := range paths {
		// Unlike filepath.WalkDir, this follows a root that is a link.
		_ = fs.WalkDir(os.DirFS(r.Home.Path(path.Dir(root))), path.Base(root), func(file string, entry fs.DirEntry, _ error) error {
			file = path.Join(path.Dir(root), file)
			skipped := slices.Contains(except, r.Home.Path(file))
			if skipped && entry != nil && entry.IsDir() {
				return fs.SkipDir
			}
			if text, err := store.ReadText(r.Home.Path(file)); err == nil && !skipped {
				visit(file, text.Text)
			}
			return ctx.Err()
		})
	}
}

// sessionSecrets is the result of a search for secrets in conversations.
type sessionSecrets struct {
	sessions []string            // those that hold any, newest first
	kinds    map[string][]string // by session
	messages int                 // how many were searched
	bytes    int
	err      error
}

// searchSessions reads conversations up to maxScanned, and tells progress how many messages it has read.
func searchSessions(ctx context.Context, secrets *guard.Secrets, db *sessions.DB, progress func(messages int)) sessionSecrets {
	s := sessionSecrets{kinds: map[string][]string{}}
	s.err = db.EachText(ctx, func(id string, texts ...string) bool {
		found := s.kinds[id]
		for _, text := range texts {
			s.bytes += len(text)
			found = appendKinds(secrets, found, text)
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

func (r *run) reportSessionSecrets(s sessionSecrets, messages int) {
	const name = "secrets.sessions"
	if s.err != nil {
		r.Warn(name, "The conversations could not all be searched for secrets: %s", checkup.Cause(s.err)).Hintf("run `cairn doctor` again")
	}
	for _, id := range s.sessions {
		r.Warn(name, "Session %s holds %s", guard.Redact(id), strings.Join(s.kinds[id], " and ")).
			Hintf("revoke the secret; `cairn sessions delete --permanent %s` erases the conversation", store.ShellQuote(guard.Redact(id)))
	}
	if s.bytes >= maxScanned && s.messages < messages {
		r.Add(name, store.StatusOK, "Only the newest %s of %s messages were searched for secrets", number(s.messages), number(messages))
	}
	r.Pass(name, "No secrets found in %s", english.Plural(s.messages, "message", "messages"))
}
