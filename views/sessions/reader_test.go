package sessions_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui/uitest"
	"cairn/views"
)

func TestToolCallsAreFoldedUntilAskedFor(t *testing.T) {
	t.Parallel()
	s := everyday(t).open().Press("G", "enter").Shows("▸ terminal · ip addr · 4 lines").Hides("eth0", "terminal result")
	s.Press("enter").Shows("┃ │ command: ip addr", "┃ │   bridge0 is down", "exit_code: 0")
	s.Press("enter").Hides("eth0")
	s.Press("z").Shows("eth0", "command:").Press("z").Hides("eth0", "command:")
}

func TestEachCallSharesALineWithItsOwnResult(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	calls := sessions.Message{Role: sessions.Assistant, ToolCalls: []sessions.ToolCall{
		{ID: "1", Name: "read", Arguments: `{"path": "quokka.txt"}`},
		{ID: "2", Name: "read", Arguments: `{"path": "` + strings.Repeat("long/", 60) + `"}`},
		{ID: "3", Name: "unanswered"},
	}}
	answer := func(id, text string) sessions.Message {
		return sessions.Message{Role: sessions.Tool, ToolCallID: id, Text: text}
	}
	a.talk(titled("parallel"), user("go"), calls, answer("2", "a\nquokka two\nc"), answer("1", "quokka one"), reply("last quokka"))
	s := a.open().Press("enter").Shows("▸ read · quokka.txt · 1 line", "… · 3 lines", "▸ unanswered").Hides("result")

	s.Press("/").Type("quokka").Press("enter").Shows("hit 4 of 4")
	s.Press("n").Shows("hit 1 of 4").Press("n").Shows("hit 2 of 4", "quokka two").Press("n").Shows("hit 3 of 4", "quokka one")
	s.Press("n").Shows("hit 4 of 4")
}

func TestHitInAToolResultIsUnfolded(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	log := strings.Repeat("an ordinary line of a long log\n", 3400)
	a.talk(titled("big"), user("run it"), result("terminal", log+"first quokka\n"+log+"second quokka\n"), reply("last quokka"))
	s := a.open().Press("/").Type("role:tool quokka").Press("enter").Shows("┃ │ first quokka")
	s.Press("n").Shows("┃ │ second quokka").Press("N").Shows("┃ │ first quokka")
}

func TestNextAndPreviousHitWrapAround(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	messages := turns(600)
	for _, i := range []int{9, 299, 589} {
		messages[i].Text += " quokka"
	}
	a.talk(titled("long"), messages...)
	s := a.open().Press("/").Type("quokka").Press("enter").Shows("hit 1 of 3", "┃ turn 10. quokka")
	s.Press("n").Shows("hit 2 of 3", "┃ turn 300. quokka", "turn 299.", "300/600")
	s.Resize(60, 20).Shows("┃ turn 300. quokka")
	s.Press("n", "n").Shows("hit 1 of 3").Press("N").Shows("┃ turn 590. quokka")
}

func TestScrollingPassesEveryMessage(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.talk(titled("long"), turns(150)...)
	s := a.open().Resize(60, 20).Press("enter")
	for _, key := range []string{"pgdown", "pgup"} {
		var seen strings.Builder
		for range 32 {
			seen.WriteString(s.Text())
			s.Press(key)
		}
		for _, m := range turns(150) {
			if !strings.Contains(seen.String(), m.Text) {
				t.Fatalf("%s skipped %q", key, m.Text)
			}
		}
	}
	s.Press("G").Shows("┃ turn 150.").Press("g").Shows("┃ turn 1.")
}

func TestRawViewAndCopyGiveTheStoredText(t *testing.T) {
	t.Parallel()
	s := everyday(t).open().Press("G", "enter", "]").Hides("**docker**")
	s.Press("v").Shows("**docker**", "· raw", `{"command": "ip addr"}`).Press("y")
	if want := "Put both on one **docker** network: docker docker."; s.Clipboard != want {
		t.Errorf("copied %q, want %q", s.Clipboard, want)
	}
}

func TestResumeNamesTheSelectedSession(t *testing.T) {
	t.Parallel()
	opts := everyday(t).options()
	opts.Resume = func(_ context.Context, id string) (*exec.Cmd, error) { return nil, errors.New("asked for " + id) }
	uitest.Start(t, opts).Press("j", "o").Shows("asked for home_lab")
}

func TestPreviewCanBeHidden(t *testing.T) {
	t.Parallel()
	s := everyday(t).open().Press("p").Hides("● You")
	s.Press("j", "p").Shows("Noted.").Press("p", "enter").Shows("Noted.").Hides("rust lifetimes")
}

func TestGeneratedTextIsFolded(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.talk(titled("skill"),
		user(`[IMPORTANT: The user has invoked the "deploy" skill. Long instructions.] alongside the skill invocation: ship it`),
		user("<memory-context>likes tea</memory-context> and then?"))
	s := a.open().
		Press("p", "enter").
		Shows("▸ skill instructions", "▸ memory context", "/deploy ship it", "and then?").
		Hides("Long instructions", "likes tea")
	s.Press("z").Shows("Long instructions", "likes tea")
}

func TestCompactionNeitherHidesNorDoublesTurns(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.talk(titled("compacted"), user("ask 1"), reply("ans 1"), user("ask 2"), reply("ans 2"))
	a.exec("UPDATE messages SET active = 0, compacted = 1")
	a.add("compacted", user("[CONTEXT SUMMARY]: they asked twice"), user("ask 2"), reply("ans 2"), user("taken back"))
	a.exec("UPDATE messages SET active = 0 WHERE content = 'taken back'")
	s := a.open().Resize(80, 30).Press("enter").Shows("≡ Summary", "▸ summary of earlier turns").Hides("taken back")
	for _, turn := range []string{"ask 1", "ans 1", "ask 2", "ans 2"} {
		if n := strings.Count(s.Text(), turn); n != 1 {
			t.Errorf("%q is shown %d times:\n%s", turn, n, s.Text())
		}
	}
	s.Press("/").Type(`"ans 2"`).Shows("1 hit in 1 session", "hit 1 of 1")
	s.Send(views.Goto{Tab: views.Sessions, Ref: "compacted", Message: 8}).Shows("┃ taken back", "undone")
}

func TestImageMessageShowsItsText(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.talk(titled("picture"), user("placeholder"))
	a.exec("UPDATE messages SET content = ?", "\x00json:"+
		`[{"type":"text","text":"what is this chart"},{"type":"image_url","image_url":{"url":"data:image/png;base64,iVBORw0K"}}]`)
	s := a.open().Shows("│   what is this chart [image]")
	s.Press("/").Type("chart").Shows("1 hit", "│   what is this chart [image]").Hides("iVBOR")
}

// The driver fails any frame that holds an escape code other than a colour.
func TestStoredEscapeCodesNeverReachTheTerminal(t *testing.T) {
	t.Parallel()
	const codes = "\x1b[2J\x1b]0;x\a\x1b[31m"
	a := newAgent(t)
	a.talk(
		sessions.StartOptions{ID: "codes", Source: "cli" + codes},
		user(codes+" wipe &#27;[2J it"),
		call("run"+codes, `{"a":"wipe \u001b[2J"}`),
		result("run"+codes, `{"out\u001b[2J":"wipe \u001b]0;x\u0007 \u001b[31m"}`),
	)
	s := a.open()
	for _, key := range []string{"/", "wipe", "ctrl+f", "esc", "enter", "z", "v"} {
		if s.Press(key); strings.Contains(s.Styled(), "\x1b[31m") {
			t.Fatalf("a stored colour reached the terminal after %q", key)
		}
	}
	s.Shows("wipe")
}

func TestTextWithoutSpacesWrapsAndLosesNothing(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.talk(titled("wide"), reply(strings.Repeat("界", 100)))
	if screen := a.open().Resize(40, 20).Press("enter").Text(); strings.Count(screen, "界") != 100 {
		t.Errorf("characters were lost:\n%s", screen)
	}
}

func TestGotoOpensAToolCallUnfolded(t *testing.T) {
	t.Parallel()
	a := everyday(t)
	a.talk(sessions.StartOptions{ID: "sub", Title: "delegated", Parent: "home_lab", Relation: sessions.Delegate},
		append(turns(100), call("memory", `{"content": "likes tea"}`))...)
	to := views.Goto{Tab: views.Sessions, Ref: "sub", Message: 110}
	opts := a.options()
	opts.Start = to
	for _, s := range []*uitest.Screen{uitest.Start(t, opts), a.open().Press("/").Type("docker").Send(to)} {
		s.Shows("┃ │ content: likes tea", "turn 100.", "> delegated", "rust lifetimes")
		s.Send(views.Goto{Tab: views.Sessions}).Send(changed).Shows("┃ │ content: likes tea", "> delegated")
	}
	a.open().Send(views.Goto{Tab: views.Sessions, Ref: "gone"}).Shows("✗", `"gone"`, "It outlives its owner.")
}

func TestRefreshMovesNeitherTheCursorNorTheReader(t *testing.T) {
	t.Parallel()
	a := everyday(t)
	a.talk(titled("long"), turns(200)...)
	s := a.open().Press("enter", "pgdown", "pgdown", "pgdown", "j")
	reader := func() (text string) {
		for _, line := range strings.Split(s.Text(), "\n")[3:33] {
			text += string([]rune(line)[52:]) + "\n"
		}
		return text
	}
	before := reader()
	a.add("long", user("one more"))
	a.talk(titled("newcomer"), user("hello"))
	if s.Send(changed).Shows("newcomer", "> long", "/201"); reader() != before {
		t.Errorf("the reader moved from\n%s\nto\n%s", before, reader())
	}
}

func TestConstantWritesShareOneRefresh(t *testing.T) {
	t.Parallel()
	a := everyday(t)
	s := a.open().Send(changed)
	a.talk(titled("newcomer"), user("hello"))
	s.Send(changed).Send(changed).Hides("newcomer").Wait().Shows("newcomer")
}

func TestDeletedConversationLeavesTheList(t *testing.T) {
	t.Parallel()
	a := everyday(t)
	s := a.open().Press("j")
	a.exec("DELETE FROM messages WHERE session_id = 'home_lab'; DELETE FROM sessions WHERE id = 'home_lab'")
	s.Send(changed).Shows("> compose networking", "Put both on one").Hides("home lab")

	s = a.open().Press("j", "enter")
	a.exec("DELETE FROM messages WHERE session_id = 'compose_networking'; DELETE FROM sessions WHERE id = 'compose_networking'")
	s.Send(changed).Wait().Press("esc").Shows("rust lifetimes").Hides("compose networking")
}

func worldly(tb testing.TB) *agent {
	tb.Helper()
	a := everyday(tb)
	a.talk(titled("no messages"))
	a.talk(titled("long"), turns(80)...)
	a.talk(titled("北京 🚀 "+strings.Repeat("数据库迁移", 12)),
		user("我们明天去北京开会 👩‍🚀 🇯🇵 "+strings.Repeat("漢字🎉", 60)),
		reply("| 城市 | 天气 |\n|---|---|\n| 北京 | ☀️ |\n\n```go\nfmt.Println(\"北京\")\n```"),
		call("搜索", `{"q": "北京", "in": [{"a": [1, {}]}, []]}`), result("搜索", strings.Repeat("北京\t🎉\n", 90)))
	return a
}

func TestEverySizeHoldsWideText(t *testing.T) {
	t.Parallel()
	a := worldly(t)
	for _, size := range uitest.Sizes {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			s := uitest.Start(t, a.options()).Resize(size[0], size[1]).Shows("> 北京 🚀", "? help")
			s.Press("/").Type("北京").Shows("4 hits").Press("enter").Shows("hit ", "esc back")
			if s.Press("n", "z", "g").Shows("开会 👩‍🚀"); !highlighted(s, "北京") {
				t.Errorf("nothing is highlighted:\n%s", s.Text())
			}
		})
	}
}

func TestAnyKeysAtAnySizeGiveAFrameThatFits(t *testing.T) {
	t.Parallel()
	a := worldly(t)
	keys := strings.Fields(
		`/ esc esc enter enter enter j k g G n N z v p y r [ ] up down pgup pgdown ctrl+d ctrl+u ctrl+f backspace turn 北 " *`,
	)
	storetest.Property(t, func(t *rapid.T) {
		s := uitest.Start(t, a.options())
		var late []func()
		for range 10 {
			key := rapid.SampledFrom(keys).Draw(t, "key")
			switch rapid.IntRange(0, 9).Draw(t, "event") {
			case 5:
				s.Resize(rapid.IntRange(30, 150).Draw(t, "width"), rapid.IntRange(8, 40).Draw(t, "height"))
			case 6:
				s.Send(views.Goto{Tab: views.Sessions, Ref: "long", Message: rapid.Int64Range(0, 99).Draw(t, "message")})
			case 7, 8:
				late = append(late, s.Hold(func() { s.Press(key) }))
			default:
				s.Press(key)
			}
		}
		for _, release := range late {
			release()
		}
		s.Wait().Resize(120, 35).Hides("✗")
	})
}
