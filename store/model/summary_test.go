package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cairn/store/model"
	"cairn/store/model/modeltest"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

func TestASummarySendsOnlyPassagesAndCitesOnlyWhatWasSent(t *testing.T) {
	home, db := modeltest.Home(t, nil)
	padding := strings.Repeat("padding ", 9000)
	id := modeltest.Conversation(
		t,
		db,
		sessions.StartOptions{Title: "Proxy"},
		padding+"why does caddy fail "+padding,
		"The port is taken.",
		"And my diary?",
		"Private.",
	)
	llm, server := modeltest.Client(t, home, modeltest.Says("The port was taken [1, 4]. See `ports[7]` [9]."))
	results, err := db.Search(t.Context(), sessions.Query{Text: "caddy"})
	if err != nil {
		t.Fatal(err)
	}
	s, err := llm.SummarizeHits(t.Context(), db, "caddy", results)
	if err != nil || s.Text != "The port was taken [1]. See `ports[7]`." || len(s.Citations) != 1 || s.Citations[0].SessionID != id {
		t.Fatalf("got %+v, %v", s, err)
	}
	sent := server.Requests()[0].Text
	if len(sent) > 3000 || !strings.Contains(sent, "caddy fail") || !strings.Contains(sent, "port is taken") ||
		strings.Contains(sent, "diary") {
		t.Errorf("sent %s", sent)
	}
}

func TestLongConversationSendsBothEnds(t *testing.T) {
	home, db := modeltest.Home(t, nil)
	middle := slices.Repeat([]string{strings.Repeat("more ", 200)}, 60)
	id := modeltest.Conversation(t, db, sessions.StartOptions{}, slices.Concat([]string{"the question"}, middle, []string{"the outcome"})...)
	llm, server := modeltest.Client(t, home, modeltest.Says("Settled."))
	s, err := llm.SummarizeConversation(t.Context(), db, id)
	if err != nil || !s.Partial || len(s.Citations) != 1 {
		t.Fatalf("got %+v, %v", s, err)
	}
	if sent := server.Requests()[0].Text; len(sent) > 12_000 || !strings.Contains(sent, "the question") ||
		!strings.Contains(sent, "the outcome") {
		t.Errorf("sent %d bytes, or not both ends", len(sent))
	}
}

func TestASecretCutByThePreviewIsNotSent(t *testing.T) {
	home, db := modeltest.Home(t, nil)
	id := modeltest.Conversation(
		t,
		db,
		sessions.StartOptions{},
		"remember that I prefer tabs. key sk-"+"abcdefghijklmnopqrstuvwxyz123456 docker",
		"Noted.",
	)
	llm, server := modeltest.Client(t, home, modeltest.Says("Tabs."))
	if _, err := llm.SummarizeConversation(t.Context(), db, id); err != nil {
		t.Fatal(err)
	}
	if sent := server.Requests()[0].Text; strings.Contains(sent, "abcdefgh") || !strings.Contains(sent, "prefer tabs") {
		t.Errorf("sent %s", sent)
	}
}

func TestASummaryWarnsWhenTheServerReadOnlyPart(t *testing.T) {
	home, db := modeltest.Home(t, nil)
	modeltest.Isolate(t)
	id := modeltest.Conversation(t, db, sessions.StartOptions{}, slices.Repeat([]string{strings.Repeat("more ", 200)}, 20)...)
	for tokens, cut := range map[int]bool{0: false, 4300: false, 4096: true, 1026: true} {
		body := fmt.Sprintf(`{"choices":[{"message":{"content":"Settled."}}],"usage":{"prompt_tokens":%d}}`, tokens)
		server := modeltest.Start(t, modeltest.Reply{Body: body})
		storetest.Write(t, home.Own("config.yaml"), fmt.Sprintf("model: {base_url: %q, name: m, max_input: 30000}", server.URL))
		llm, err := model.New(home)
		if err != nil {
			t.Fatal(err)
		}
		s, err := llm.SummarizeConversation(t.Context(), db, id)
		if err != nil || s.Passages != 20 || s.Partial != cut || strings.Contains(s.Warning, "model.max_input") != cut {
			t.Errorf("%d tokens: got %+v, %v", tokens, s, err)
		}
	}
}
