package modeltest

import (
	"testing"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

// Home returns a home with the given files, and its session database, which is closed when the test ends.
func Home(tb testing.TB, files map[string]string) (store.Home, *sessions.DB) {
	tb.Helper()
	home := storetest.Home(tb, files)
	db := sessions.New(home, sessions.DefaultPath(home))
	tb.Cleanup(func() { db.Close() })
	return home, db
}

// Conversation records a conversation in which the user and the agent take turns, and returns its id.
func Conversation(tb testing.TB, db *sessions.DB, o sessions.StartOptions, texts ...string) string {
	tb.Helper()
	session, err := db.Start(tb.Context(), o)
	if err != nil {
		tb.Fatal(err)
	}
	var messages []sessions.Message
	for i, text := range texts {
		messages = append(messages, sessions.Message{Role: []string{sessions.User, sessions.Assistant}[i%2], Text: text})
	}
	if err := db.Append(tb.Context(), session.ID, messages...); err != nil {
		tb.Fatal(err)
	}
	return session.ID
}
