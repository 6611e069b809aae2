package views_test

import (
	"context"
	"testing"

	"cairn/views"
)

func TestLatestAcceptsOnlyItsOwnNewestReply(t *testing.T) {
	var latest, other views.Latest[string]
	start := func(l *views.Latest[string], value string) func() views.Reply[string] {
		cmd := l.Start(t.Context(), func(ctx context.Context) (string, error) { return value, ctx.Err() })
		return func() views.Reply[string] { return cmd().(views.Reply[string]) }
	}
	older, foreign := start(&latest, "older"), start(&other, "foreign")
	if latest.Accept(foreign()) {
		t.Error("accepted the reply to another view's request")
	}
	newer := start(&latest, "newer")
	if reply := older(); latest.Accept(reply) || reply.Err == nil || !latest.Pending() {
		t.Errorf("the older request was not cancelled and dropped: %+v", reply)
	}
	if reply := newer(); !latest.Accept(reply) || reply.Value != "newer" || reply.Err != nil || latest.Pending() {
		t.Errorf("the newest reply was not accepted: %+v", reply)
	}
	cancelled := start(&latest, "cancelled")
	latest.Cancel()
	if latest.Accept(cancelled()) || latest.Pending() {
		t.Error("a cancelled request still counts")
	}
}
