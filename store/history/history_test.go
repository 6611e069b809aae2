package history_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

func TestChangeJournalledBeforeItsCallIsListedOnce(t *testing.T) {
	ctx, home := t.Context(), storetest.Home(t, map[string]string{"memories/MEMORY.md": "Uses vim"})
	mem, db := memory.New(home), sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	hist := history.New(mem, db)
	check(mem.Observe(ctx))
	storetest.Write(t, mem.Path(memory.Notes), "Uses vim\n§\nLikes tea")
	early, err := hist.Timeline(ctx)
	check(err)
	_, err = mem.Remove(ctx, memory.Notes, memory.Containing("tea"))
	check(err)

	session, err := db.Start(ctx, sessions.StartOptions{})
	check(err)
	late := sessions.Time{Time: time.Now().Add(time.Minute)}
	check(db.Append(
		ctx,
		session.ID,
		sessions.Message{
			Role:      sessions.Assistant,
			Time:      late,
			ToolCalls: []sessions.ToolCall{{ID: "a", Name: "memory", Arguments: `{"action":"add","content":"Likes tea"}`}},
		},
		sessions.Message{Role: sessions.Tool, Time: late, ToolCallID: "a", Text: `{"success":true}`},
	))
	timeline, err := hist.Timeline(ctx)
	check(err)
	var authors []string
	for _, v := range timeline.Versions {
		authors = append(authors, v.By)
	}
	if diff := cmp.Diff([]string{"cairn", session.ID, "outside"}, authors); diff != "" {
		t.Error(diff)
	}

	v, err := timeline.Find(early.Versions[0].Name)
	check(err)
	plan, err := timeline.Plan(v)
	check(err)
	if diff := cmp.Diff([]string{"Likes tea"}, plan.Returns); diff != "" {
		t.Errorf("the earlier name now means another version: %s", diff)
	}
}
