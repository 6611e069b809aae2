package sessions

import (
	"testing"
	"time"

	"cairn/store/storetest"
)

func TestStartCreatesAStoreThatTakesMessages(t *testing.T) {
	db := New(storetest.Home(t, nil))
	defer db.Close()
	s, err := db.Start(t.Context(), Opening{Title: "first"})
	if err != nil {
		t.Fatal(err)
	}
	if err := db.Append(t.Context(), s.ID, Message{Role: User, Text: "hello"}, Message{Role: Assistant, Text: "hi", Usage: Usage{InputTokens: 3, CostUSD: 0.1}}); err != nil {
		t.Fatal(err)
	}
	if err := db.End(t.Context(), s.ID, "", time.Time{}); err != nil {
		t.Fatal(err)
	}
	err = db.read(t.Context(), func(tx *txn) error { s, err = tx.session(t.Context(), s.ID); return err })
	if err != nil || s.MessageCount != 2 || s.Preview != "hello" || s.Title != "first" {
		t.Errorf("got %+v, %v", s, err)
	}
}
