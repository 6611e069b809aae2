package sessions_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

// filesHolding lists the files of the home that hold text, in any case.
func (b *bench) filesHolding(text string) (paths []string) {
	b.tb.Helper()
	check(b.tb, filepath.WalkDir(b.home.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(bytes.ToLower(data), []byte(strings.ToLower(text))) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// A search index stores a word without the start that it shares with the one before, so only its end is sought.
func TestAPermanentDeleteLeavesTheTextInNoFile(t *testing.T) {
	const keptLine = "2025-03-05 09:00:00,000 INFO [kept] msg='hello'\n"
	for _, layout := range []string{"new", "06", "21", "latest"} {
		t.Run(layout, func(t *testing.T) {
			b := newBench(t)
			if layout != "new" {
				b = recordedBench(t, layout+"/state.db")
			}
			b.finished("kept")
			_, err := memory.New(b.home).LogOnce(t.Context(), b.clock, "", "Session ended: kept. <!-- session: kept/1 -->")
			check(t, err)
			for round := range 2 { // the second finds the indexes merged
				id, word := fmt.Sprint("a/", round), fmt.Sprint("Quetzal", round, "Xylophone")
				b.start(sessions.StartOptions{ID: id, Title: word, SystemPrompt: "Knows " + word}, "the word is "+word, strings.Repeat(word+" ", 900))
				b.end(id, "")
				b.exec("UPDATE messages SET content = content || '.' WHERE session_id = ?", id) // leaves copies in unused space
				if layout == "latest" {
					b.exec("INSERT INTO system_prompts VALUES (?1, ?2); UPDATE sessions SET system_prompt_hash = ?1 WHERE id = ?1", id, word)
				}
				storetest.Write(t, b.home.Path("cairn", "index", "copy.md"), word)
				storetest.Write(t, b.home.Path("logs", "agent.log.1"), keptLine+"2025-03-05 09:00:00,000 INFO ["+id+"] msg='"+word+"'\n"+keptLine)
				handOff := fmt.Sprintf("Session ended: %s. <!-- session: a%%2F%d/2 -->", word, round)
				_, err = memory.New(b.home).LogOnce(t.Context(), b.clock, "", handOff)
				check(t, err)
				_, err = memory.New(b.home).AppendDaily(t.Context(), b.clock.Format(time.DateOnly), "A note on "+id)
				check(t, err)
				_, err = b.delete(sessions.Deletion{ID: id})
				check(t, err)
				_, err = b.Restore(t.Context(), []string{id}, nil)
				check(t, err)

				done, err := b.delete(sessions.Deletion{ID: id, Permanent: true})
				check(t, err)
				equal(t, "warnings", done.Warnings, nil)
				equal(t, "files that hold the word", b.filesHolding("Xylophone"), nil)
			}
			equal(t, "other lines of the agent's log", strings.Count(storetest.Read(t, b.home.Path("logs", "agent.log.1")), keptLine), 2)
			trashed, err := b.TrashHolding(t.Context(), "Xylophone")
			check(t, err)
			equal(t, "in the trash", len(trashed), 0)
			log, err := memory.New(b.home).Daily(b.clock.Format(time.DateOnly))
			check(t, err)
			equal(t, "records left in the daily log", len(log.Entries), 3)
			storetest.CheckSessions(t, b.home)
		})
	}
}
