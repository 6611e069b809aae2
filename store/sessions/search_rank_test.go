package sessions

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/fts"
	"cairn/store/storetest"
)

// bothRankings returns the hits of a text as ranked in Go, which must not give up, and by FTS5.
func (c corpus) bothRankings(text string) (ours, theirs []int64) {
	c.tb.Helper()
	ctx, expr := c.tb.Context(), fts.Parse(text, false)
	c.must(c.search(ctx, Query{}, func(s *search) error {
		q, plain := s.rankQuery(expr)
		index := wordIndex
		if !plain {
			q, _ = expr.PlainTrigrams()
			index = trigramIndex
		}
		ranking, err := s.ranking(ctx, index, q)
		c.must(err)
		ours, err = ranking.Next(ctx, 1<<20, s.mayPass)
		for ids, err := range s.rankedByFTS(ctx, index, expr.Words()) {
			c.must(err)
			theirs = append(theirs, ids...)
		}
		return err
	}))
	return ours, theirs
}

func TestRankingFollowsAnotherWriterInEverySchema(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, folder := range []string{"schema-06", "schema-13", "schema-21", "schema-latest"} {
		t.Run(folder, func(t *testing.T) {
			c, _ := recordedSearches(t, folder, "state.db")
			agent := corpus{New(c.Home, DefaultPath(c.Home)), t}
			defer agent.Close()
			word := rapid.SampledFrom([]string{"the", "Docker", "t*", "de*", "CAFÉ", "terminal", "to", "file", "a*", `"the file"`, "to-the"})
			storetest.Property(t, func(t *rapid.T) {
				agent.exec(rapid.SampledFrom([]string{
					`INSERT INTO messages (session_id, role, content, timestamp)
						SELECT session_id, role, ?2, timestamp FROM messages WHERE id >= ?1 LIMIT 1`,
					"UPDATE messages SET content = ?2 WHERE id = ?1",
					"DELETE FROM messages WHERE id = ?1 AND content IS NOT ?2",
				}).Draw(t, "write"), rapid.IntRange(1, 300).Draw(t, "id"), fmt.Sprint(rapid.SliceOf(word).Draw(t, "text")))
				text := word.Draw(t, "first") + rapid.SampledFrom([]string{" ", " OR ", " NOT "}).Draw(t, "joint") + word.Draw(t, "second")
				if ours, theirs := c.bothRankings(text); !slices.Equal(ours, theirs) {
					t.Fatalf("%s gives %v; FTS5 gives %v", text, ours, theirs)
				}
			})
		})
	}
}

func TestCommonPhrasesAreRankedAsFTS5RanksThem(t *testing.T) {
	var texts []string
	for i := range 700 {
		phrase := []string{"the file 数据库迁移 ", "file the file 库迁移数据库 ", "The-File据库迁 "}[i%3]
		texts = append(texts, strings.Repeat("x ", i%17)+strings.Repeat(phrase, 1+i%4)+"the 据库迁 数据库 库迁移 file")
	}
	c := newCorpus(t, texts...)
	for _, text := range []string{`"the file"`, "file.the.file", `"the file" NOT "file the"`, "数据库迁移", "据库迁"} {
		ours, theirs := c.bothRankings(text)
		if len(theirs) < 20 || !slices.Equal(ours, theirs) {
			t.Fatalf("%s gives %v; FTS5 gives %v", text, ours, theirs)
		}
		c.expect(Query{Text: text, All: true, Limit: 20}, theirs[:20]...)
	}
}

func TestRepeatingAWordDoesNotGrowTheQuery(t *testing.T) {
	c := newCorpus(t, "a b", "a a", "c")
	for _, repeated := range []string{"a ", "a A, à ", "a OR ", "a NOT c ", "a NOT c d e "} {
		text := strings.Repeat(repeated, 150) + "a"
		if match := fts.Parse(text, false).Words(); len(match) > 200 {
			t.Errorf("%q many times becomes %s", repeated, match)
		}
		c.expect(Query{Text: text}, 2, 1)
	}
	c.add(StartOptions{ID: "long"}, strings.Repeat("a ", 40), strings.Repeat("a ", 600), strings.Repeat("哈", 40), strings.Repeat("哈", 600))
	c.expect(Query{Text: `"` + strings.Repeat("a ", 500) + `"`}, 5)
	c.expect(Query{Text: strings.Repeat("哈", 500)}, 7)
}

func TestEveryPlainWordIsFoldedAsTheIndexFoldsIt(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	var words, want []string
	for r := range unicode.MaxRune {
		if word := "x" + string(r); r < 0x3000 || unicode.IsUpper(r) {
			if q, ok := (fts.Expr{{All: []fts.Term{{Text: word}}}}).Plain(); ok {
				words, want = append(words, word), append(want, q.Words[0].Text)
			}
		}
	}
	c := newCorpus(t, words...)
	c.exec("CREATE VIRTUAL TABLE tokens USING fts5vocab(messages_fts, instance)")
	c.must(c.Read(t.Context(), func(tx *db.Tx) error {
		got, err := tx.Strings(t.Context(), "SELECT group_concat(term, ' ') FROM tokens GROUP BY doc ORDER BY doc")
		for i, word := range words {
			if got[i] != want[i] {
				t.Errorf("%+q is indexed as %+q, not %+q", word, got[i], want[i])
			}
		}
		return err
	}))
	if !slices.Contains(words, "xÉ") || !slices.Contains(words, "xЖ") {
		t.Error("common letters are not plain")
	}
}

func TestAnIndexThatOnlyFTS5CanReadIsStillRanked(t *testing.T) {
	for _, change := range []string{
		"INSERT INTO messages_fts (messages_fts, rank) VALUES ('secure-delete', 1); DELETE FROM messages WHERE id = 7",
		`DROP TABLE messages_fts; CREATE VIRTUAL TABLE messages_fts USING fts5(content, detail = column);
			INSERT INTO messages_fts (rowid, content) SELECT id, content FROM messages`,
		`DROP TABLE messages_fts; CREATE VIRTUAL TABLE messages_fts USING fts5(content, content = '', contentless_delete = 1);
			INSERT INTO messages_fts (rowid, content) SELECT id, iif(id = 7, 'foxes', content) FROM messages;
			DELETE FROM messages_fts WHERE rowid = 7`,
		`DROP TABLE messages_fts; CREATE VIRTUAL TABLE messages_fts USING fts5(content, tokenize = porter);
			INSERT INTO messages_fts (rowid, content) SELECT id, content FROM messages`,
	} {
		c := newCorpus(t, "foxes and a good many other words", "foxes foxes", "two foxes here", "x", "y", "z", "w", "v")
		c.exec(change)
		if got := c.expect(Query{Text: "foxes"}, 2, 3, 1); got.Substring {
			t.Error("the word was found only as a substring")
		}
	}
}

func TestFirstHitOnlyListsTheSameConversations(t *testing.T) {
	c := newCorpus(t, "fox", "fox")
	c.add(StartOptions{ID: "long"}, slices.Repeat([]string{"foxes", "hen"}, 1500)...)
	c.add(StartOptions{ID: "last"}, "fox", "fox", "hen")
	for _, text := range []string{"f", "fox"} {
		got, err := c.SearchGrouped(t.Context(), Query{Text: text, Typing: true, Sort: Newest, Limit: 3, FirstHitOnly: true})
		c.must(err)
		var summary []string
		for _, found := range got.Conversations {
			summary = append(summary, fmt.Sprint(found.Session.ID, hitIDs(found.Hits), found.More, " ", found.Hits[0].Snippet))
		}
		if want := []string{"last[3004] true fox", "long[3001] true foxes", "main[2] true fox"}; !slices.Equal(summary, want) {
			t.Errorf("%s gives %q, want %q", text, summary, want)
		}
	}
}

func TestSnippetsUndoOnlyRealEscapes(t *testing.T) {
	if got, want := unescape(`\"a\\n\/\ud83d\udc26\ud83d \u00e9\uZZZZ \x \u12\`), `"a\n/🐦`+"\uFFFD"+` é\uZZZZ \x \u12\`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
