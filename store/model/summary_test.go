package model_test

import (
	"slices"
	"strings"
	"testing"

	"cairn/store/model/modeltest"
	"cairn/store/sessions"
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
	if sent := server.Requests()[0].Text; len(sent) > 23_000 || !strings.Contains(sent, "the question") ||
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
