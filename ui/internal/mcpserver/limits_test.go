package mcpserver_test

import (
	"io"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui/internal/mcpserver"
)

func TestAMessagePastTheLimitEndsTheConnection(t *testing.T) {
	home := storetest.Home(t, nil)
	db := sessions.New(home)
	defer db.Close()
	in := strings.NewReader(`{"method":"` + strings.Repeat("x", 17<<20))
	if err := mcpserver.Serve(t.Context(), home, db, "test", in, io.Discard); !store.Is(err, store.TooLong) || in.Len() == 0 {
		t.Errorf("got %v, with %d bytes unread", err, in.Len())
	}
}
