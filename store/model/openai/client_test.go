package openai_test

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/model/modeltest"
	"cairn/store/model/openai"
)

const key = "plain-words-as-key"

// connect returns a client that notes its pauses and does not take them.
func connect(t *testing.T, replies ...modeltest.Reply) (*openai.Client, *modeltest.Server, *[]time.Duration) {
	t.Helper()
	server, pauses := modeltest.Start(t, replies...), new([]time.Duration)
	base, err := url.Parse(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	client := &openai.Client{Base: base, Key: key}
	client.SkipPauses(func(pause time.Duration) { *pauses = append(*pauses, pause) })
	return client, server, pauses
}

func TestRetriesHonourRetryAfter(t *testing.T) {
	dated := modeltest.Busy("Mon, 01 Jan 2024 00:00:09 GMT")
	dated.Header.Set("Date", "Mon, 01 Jan 2024 00:00:00 GMT")
	parts := modeltest.Reply{Body: `{"choices":[{"message":{"content":[{"type":"text","text":"done"}]}}]}`}
	client, server, pauses := connect(t, modeltest.Busy("7"), dated, parts)
	if got, err := client.Chat(t.Context(), "m", "do", "this"); got.Text != "done" || err != nil {
		t.Fatalf("got %+v, %v", got, err)
	}
	if !slices.Equal(*pauses, []time.Duration{7 * time.Second, 9 * time.Second}) {
		t.Errorf("paused for %v", *pauses)
	}
	want := modeltest.Request{Path: "/v1/chat/completions", Authorization: "Bearer " + key, Model: "m", Text: "do\nthis\n"}
	if got := server.Requests()[2]; got != want {
		t.Errorf("sent %+v", got)
	}
}

func TestFailuresAreBoundedExplainedAndHideTheKey(t *testing.T) {
	elsewhere := modeltest.Start(t, modeltest.Says("taken"))
	for _, c := range []struct {
		reply    modeltest.Reply
		want     string
		requests int
	}{
		{modeltest.Busy("soon"), "429", 3},
		{modeltest.Busy("3600"), "try again in 1h", 1},
		{modeltest.Reply{Status: 503}, "503", 3},
		{modeltest.Reply{Body: `{"choices":[{"message":{"content":"Half"},"finish_reason":"error"}]}`}, "middle of its reply", 1},
		{modeltest.Reply{Body: `{"choices":[{"message":{"content":"Half"},"error":{"message":"gone"}}]}`}, "gone", 1},
		{modeltest.Reply{Body: `{"choices":[{"message":{"content":"Half"},"error":{"code":502,"message":"gone"}}]}`}, "502", 3},
		{modeltest.Reply{Body: `{"error":{"code":429,"message":"slow down"}}`}, "try again later", 3},
		{modeltest.Reply{Body: `{"error":{"code":"402"}}`}, "no credit", 1},
		{modeltest.Reply{Status: 429, Body: `{"error":{"code":"insufficient_quota","message":"over"}}`}, "no credit", 1},
		{modeltest.Reply{Status: 200, Body: `{"error":{"code":"insufficient_quota","message":"over"}}`}, "no credit", 1},
		{modeltest.Reply{Status: 401, Body: `[{"error":{"message":"bad key ` + key + `"}}]`}, "bad key [REDACTED]", 1},
		{modeltest.Reply{Status: 307, Header: http.Header{"Location": {elsewhere.URL}}}, "not followed", 1},
		{modeltest.Reply{Body: `{"error":"no credit"}`}, "no credit", 1},
		{modeltest.Reply{Body: `{"choices":[{"message":{"content":"ha"},"finish_reason":"length"}]}`}, "short", 1},
		{modeltest.Reply{Body: `{"choices":[{"message":{"content":null}}]}`}, "empty", 1},
		{modeltest.Reply{Body: "<html>" + key}, "malformed", 1},
		{modeltest.Reply{Body: strings.Repeat(" ", 9<<20)}, "8 MiB", 1},
		{modeltest.Reply{}, "empty", 1},
		{modeltest.Empty(), "empty", 1},
		{modeltest.Malformed(), "malformed", 1},
	} {
		client, server, _ := connect(t, c.reply)
		_, err := client.Chat(t.Context(), "m", "do", "this")
		if !store.Is(err, store.Unavailable) {
			t.Fatalf("%s: got %v", c.want, err)
		}
		said := err.Error() + "; " + store.Explain(err).Hint
		if !strings.Contains(said, c.want) || strings.Contains(said, key) || len(server.Requests()) != c.requests {
			t.Errorf("%s: %q after %d requests", c.want, said, len(server.Requests()))
		}
	}
	if len(elsewhere.Requests()) > 0 {
		t.Error("a redirect was followed")
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	client, _, _ := connect(t, modeltest.Reply{Hang: true})
	client.Timeout = 10 * time.Millisecond
	if _, err := client.Chat(t.Context(), "m", "do", "this"); err == nil || !strings.Contains(err.Error(), "did not answer") {
		t.Errorf("got %v", err)
	}
}

func TestCancellingEndsTheRetries(t *testing.T) {
	client, server, _ := connect(t, modeltest.Busy("1"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client.SkipPauses(func(time.Duration) { cancel() })
	if _, err := client.Chat(ctx, "m", "do", "this"); !errors.Is(err, context.Canceled) || len(server.Requests()) != 1 {
		t.Errorf("got %v after %d requests", err, len(server.Requests()))
	}
}
