package honcho

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"cairn/store"
	"cairn/store/honcho/honchotest"
	"cairn/store/sessions"
	"cairn/store/sessions/prune"
	"cairn/store/storetest"
)

// fixture is a home with conversations, and the server that it is set up to use.
type fixture struct {
	t      *testing.T
	server *honchotest.Server
	home   store.Home
	db     *sessions.DB
	client *Client
}

var longAgo = time.Date(2020, 3, 1, 9, 0, 0, 0, time.UTC)

func newFixture(t *testing.T) fixture {
	t.Helper()
	r := fixture{t: t, server: honchotest.Start(t)}
	r.home = storetest.Home(t, r.server.Files())
	r.db, r.client = sessions.New(r.home, sessions.DefaultPath(r.home)), must(Open(r.home))
	clear(r.client.pauses[:])
	t.Cleanup(func() { r.db.Close() })
	return r
}

// say adds turns to a session, the user's first, starting it if need be.
func (r fixture) say(id string, texts ...string) {
	r.t.Helper()
	if _, err := r.db.Prompt(r.t.Context(), id); err != nil {
		must(r.db.Start(r.t.Context(), sessions.StartOptions{ID: id, Time: longAgo}))
	}
	var messages []sessions.Message
	for i, text := range texts {
		messages = append(messages, sessions.Message{Role: []string{"user", "assistant"}[i%2], Text: text, Time: sessions.Time{Time: longAgo}})
	}
	equal(r.t, r.db.Append(r.t.Context(), id, messages...), nil)
}

func (r fixture) push() (Pushed, error) {
	return r.client.Push(r.t.Context(), r.db, PushOptions{All: true})
}

func (r fixture) pushes(n int) {
	r.t.Helper()
	equal(r.t, must(r.push()).Messages, n)
}

func (r fixture) loseLedger() {
	r.t.Helper()
	equal(r.t, os.RemoveAll(r.home.Own()), nil)
}

// hermesSends stores messages as Hermes does: with no metadata, in a session named after a folder.
func (r fixture) hermesSends(session string, texts ...string) {
	r.t.Helper()
	equal(r.t, r.client.create(r.t.Context()), nil)
	for _, text := range texts {
		body := map[string][]any{"messages": {map[string]string{"peer_id": "user", "content": text}}}
		equal(r.t, r.client.call(r.t.Context(), http.MethodPost, r.client.workspace("sessions", session, "messages"), body, nil), nil)
	}
}

// onBatch lets handle answer the nth batch of messages from now on.
func (r fixture) onBatch(n int, handle func(w http.ResponseWriter, keep func())) {
	var mu sync.Mutex
	r.server.Intercept(func(w http.ResponseWriter, request *http.Request, serve http.Handler) {
		mu.Lock()
		isBatch := strings.HasSuffix(request.URL.Path, "/messages")
		if isBatch {
			n--
		}
		chosen := isBatch && n == 0
		mu.Unlock()
		if chosen {
			handle(w, func() { serve.ServeHTTP(httptest.NewRecorder(), request) })
		} else {
			serve.ServeHTTP(w, request)
		}
	})
}

func numbered(n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprint("turn ", i))
	}
	return texts
}

func TestPushSendsOnlyNewMessagesAndMasksSecrets(t *testing.T) {
	r := newFixture(t)
	storetest.Write(t, r.home.Path(".env"), "DB_PASSWORD=plain-old-words\n")
	r.client = must(Open(r.home))
	r.say("a", "yes", "use plain-old-words or "+honchotest.Key, "<memory-context>recalled</memory-context>yes", "")
	equal(t, r.db.Append(t.Context(), "a", sessions.Message{Role: "tool", Text: "output", Time: sessions.Time{Time: longAgo}}), nil)
	r.pushes(3)
	r.pushes(0)
	r.say("a", "yes")
	r.say("b", "yes")
	r.pushes(2)
	storetest.Write(t, r.home.Path(".env"), "")
	r.loseLedger()
	r.pushes(0)
	equal(t, r.server.Messages(), []string{"user: yes", "hermes: use [REDACTED] or [REDACTED]", "user: yes", "user: yes", "user: yes"})
}

func TestADryRunAndARefusalSendAndWriteNothing(t *testing.T) {
	r := newFixture(t)
	r.say("a", "one", "two")
	equal(t, must(r.client.Push(t.Context(), r.db, PushOptions{All: true, DryRun: true})).Messages, 2)
	_, err := r.client.Push(
		t.Context(),
		r.db,
		PushOptions{All: true, Confirm: func(Pushed) error { return store.Errorf(store.Blocked, "no") }},
	)
	fails(t, err, store.Blocked)
	equal(t, slices.Compact(r.server.Requests()), []string{"POST /v3/workspaces/hermes/sessions/list?page=1&size=100 {}"})
	own, _ := os.ReadDir(r.home.Own())
	equal(t, len(own), 0)

	replyWith(r.server, http.StatusServiceUnavailable, "")
	equal(t, len(must(r.client.Push(t.Context(), r.db, PushOptions{All: true, DryRun: true})).Warnings), 1)
	_, err = r.push()
	fails(t, err, store.Unavailable)
}

func TestAFailedBatchIsSentAgainOnlyIfItWasNotStored(t *testing.T) {
	for _, stored := range []bool{false, true} {
		for _, dropped := range []bool{false, true} {
			r := newFixture(t)
			r.say("a", numbered(250)...)
			r.onBatch(2, func(w http.ResponseWriter, keep func()) {
				if stored {
					keep()
				}
				if dropped {
					panic(http.ErrAbortHandler)
				}
				w.WriteHeader(http.StatusInternalServerError)
			})
			_, err := r.push()
			fails(t, err, store.Unavailable)
			r.pushes(map[bool]int{false: 150, true: 50}[stored])
			equal(t, len(r.server.Messages()), 250)
		}
	}
}

func TestOnlyAProxyTimeoutDelaysTheNextPush(t *testing.T) {
	r := newFixture(t)
	r.say("a", "one")
	for _, status := range []int{400, 401, 403, 408, 413, 422, 429, 500, 502, 503, 507, 529, 504} {
		r.onBatch(1, func(w http.ResponseWriter, _ func()) { w.WriteHeader(status) })
		if _, err := r.push(); err == nil || !strings.Contains(err.Error(), fmt.Sprint(" ", status)) {
			t.Fatalf("%d: %v", status, err)
		}
	}
	_, err := r.push()
	fails(t, err, store.Busy)
	equal(t, len(r.server.Messages()), 0)
}

func TestPushIsBusyWhileABatchIsInFlight(t *testing.T) {
	r := newFixture(t)
	r.say("a", "one", "two")
	ctx, interrupt := context.WithCancel(t.Context())
	late, landed := make(chan struct{}), make(chan struct{})
	r.onBatch(1, func(_ http.ResponseWriter, keep func()) {
		interrupt()
		<-late
		keep()
		close(landed)
	})
	_, interrupted := r.client.Push(ctx, r.db, PushOptions{All: true})
	_, early := r.push()
	close(late)
	<-landed
	equal(t, interrupted != nil, true)
	fails(t, early, store.Busy)
	r.pushes(0)
	equal(t, len(r.server.Messages()), 2)
}

func TestLostBatchIsResentAfterTheWindow(t *testing.T) {
	r := newFixture(t)
	r.say("a", "one")
	storetest.Write(t, string(r.client.ledger()), `{"version":1,"sending":{"cairn_digest":"x"},"until":"2020-01-01T00:00:00Z"}`+"\n{\"torn")
	r.pushes(1)
}

func TestConcurrentPushesSendEachMessageOnce(t *testing.T) {
	r := newFixture(t)
	r.say("a", numbered(120)...)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { must(must(Open(r.home)).Push(t.Context(), r.db, PushOptions{All: true})) })
	}
	wg.Wait()
	equal(t, len(r.server.Messages()), 120)
}

func TestCopiesUnderNewIDsAreNotSentAgain(t *testing.T) {
	r, ctx := newFixture(t), t.Context()
	r.say("a", "one", "two")
	r.pushes(2)

	raw := must(sql.Open("sqlite", r.home.Path("state.db")))
	defer raw.Close()
	must(raw.ExecContext(ctx, "DELETE FROM messages"))
	r.say("a", "one", "two", "three", "four")
	r.pushes(2)

	must(r.db.Start(ctx, sessions.StartOptions{ID: "branch", Parent: "a", Relation: sessions.Branch, Time: longAgo}))
	r.say("branch", "one", "two", "aside")
	equal(t, r.db.End(ctx, "a", sessions.Compressed, longAgo), nil)
	must(r.db.Start(ctx, sessions.StartOptions{ID: "a2", Parent: "a", Time: longAgo.Add(time.Second)}))
	r.say("a2", "[CONTEXT COMPACTION] summary", "", "three", "four", "five")
	r.loseLedger()
	r.pushes(2)

	must(prune.Remove(ctx, r.db, must(prune.PlanDelete(ctx, r.db, prune.DeleteOptions{ID: "a", Segment: true})), "", nil))
	r.pushes(0)
	equal(t, len(r.server.Messages()), 6)
}

func TestTurnsThatHermesSentAreLeftOut(t *testing.T) {
	r := newFixture(t)
	long := strings.Repeat("word ", 6000) + honchotest.Key
	r.hermesSends("shop", "hi", "hello", long[:19999], continuedPrefix+long[20000:])
	r.say("a", "hi", "hello", long, "Hermes missed this")
	r.say("unrelated", "hi", "good morning")
	pushed := must(r.push())
	equal(t, []int{pushed.Messages, pushed.Skipped}, []int{3, 3})
	r.pushes(0)
}

func TestATurnThatIsRunningIsLeftForHermes(t *testing.T) {
	r := newFixture(t)
	r.say("a", "one", "two")
	equal(t, r.db.Append(t.Context(), "a", sessions.Message{Role: "user", Text: "just now"}), nil)
	r.pushes(2)
	equal(t, r.db.End(t.Context(), "a", "", time.Time{}), nil)
	r.pushes(1)
}

func TestALongMessageResumesAtThePartThatIsMissing(t *testing.T) {
	r := newFixture(t)
	r.say("a", append(numbered(99), strings.Repeat("é", 60_000))...)
	r.onBatch(2, func(w http.ResponseWriter, _ func()) { w.WriteHeader(http.StatusTooManyRequests) })
	_, err := r.push()
	fails(t, err, store.Busy)
	r.loseLedger()
	r.pushes(1)
	equal(t, strings.Count(strings.Join(r.server.Messages(), ""), "é"), 60_000)
}

func TestSplitPartsFitAndLoseNoWord(t *testing.T) {
	storetest.Property(t, func(t *rapid.T) {
		text := rapid.StringMatching(`a[a界 \n]{0,400}`).Draw(t, "text")
		var whole strings.Builder
		for _, part := range split(text, 40) {
			if utf8.RuneCountInString(part) > 40 {
				t.Fatalf("%q is too long", part)
			}
			whole.WriteString(strings.TrimPrefix(part, continuedPrefix))
		}
		if strings.Join(strings.Fields(whole.String()), "") != strings.Join(strings.Fields(text), "") {
			t.Fatalf("%q became %q", text, whole.String())
		}
	})
}

func TestGroupChatsAreNotPushed(t *testing.T) {
	r := newFixture(t)
	for _, id := range []string{"own", "group", "keyed", "ana", "ben", "only"} {
		r.say(id, "Hello from "+id)
	}
	raw := must(sql.Open("sqlite", r.home.Path("state.db")))
	defer raw.Close()
	must(raw.ExecContext(t.Context(), `UPDATE sessions SET chat_type = 'group' WHERE id = 'group';
		UPDATE sessions SET session_key = 'agent:main:discord:channel:1' WHERE id = 'keyed';
		UPDATE sessions SET source = iif(id = 'only', 'signal', 'telegram'), chat_type = 'dm', user_id = id WHERE id IN ('ana', 'ben', 'only')`))
	_, err := r.client.Push(t.Context(), r.db, PushOptions{})
	fails(t, err, store.BadArguments)
	pushed := must(r.push())
	equal(t, []int{pushed.Messages, len(pushed.Warnings)}, []int{2, 2})
	_, err = r.client.Push(t.Context(), r.db, PushOptions{Session: "group"})
	fails(t, err, store.Unsupported)
	equal(t, must(r.client.Push(t.Context(), r.db, PushOptions{Session: "ana"})).Messages, 1)
}

func TestOneMessageDoesNotBlockAPush(t *testing.T) {
	r := newFixture(t)
	r.say("a", "it ends with <|endoftext|>", honchotest.Refused, "three", honchotest.Refused+" too")
	r.say("b", "five")
	pushed := must(r.push())
	equal(t, []int{pushed.Messages, pushed.Refused}, []int{3, 2})
	equal(t, pushed.Warnings, []string{"Honcho refused message 2 of a: disallowed text", "Honcho refused message 4 of a: disallowed text"})
	r.loseLedger()
	pushed = must(r.push())
	equal(t, []int{pushed.Messages, pushed.Refused, pushed.Skipped}, []int{0, 2, 3})
	equal(t, slices.Sorted(slices.Values(r.server.Messages())), []string{"user: five", "user: it ends with <| endoftext |>", "user: three"})
}
