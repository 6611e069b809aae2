package openclaw

import (
	"fmt"
	"slices"
	"strings"

	"cairn/store/memory"
	"cairn/store/sys/jstext"
	"cairn/store/sys/lazy"
)

func oneLine(text string) string { return strings.Join(strings.FieldsFunc(text, jstext.IsSpace), " ") }

func joinLines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// excerpt is what OpenClaw keeps of a file.
type excerpt struct {
	text string // with the marker, if it is cut
	size int    // of the whole file
	gap  memory.Gap
}

// fit returns what OpenClaw keeps of the file called name when it has room for so many units.
func fit(name string, data []byte, room int) excerpt {
	text := strings.TrimRightFunc(string([]rune(string(data))), jstext.IsSpace)
	e := excerpt{text: text, size: jstext.Len(text)}
	if e.size <= room {
		return e
	}
	cut := cutMiddle
	if name == agentsFile {
		cut = cutToDigest
	}
	sent, head, tail := cut(name, text, room)
	e.text, e.gap = jstext.Head(sent, room), memory.GapAt([]byte(text), len(jstext.Head(text, head)), len(text)-len(jstext.Tail(text, tail)))
	return e
}

const readOnMarker = "[...truncated, read %s for full content...]"

// cutMiddle gives three quarters of the room to the head and a quarter to the tail. The marker states both sizes and
// takes room itself, so they are worked out three times over.
func cutMiddle(name, text string, room int) (sent string, head, tail int) {
	size, separator := jstext.Len(text), "\n"
	marker := func() string {
		if separator == "" {
			return fmt.Sprintf("[…truncated %d+%d/%d]", head, tail, size)
		}
		return fmt.Sprintf("\n"+readOnMarker+"\n…(truncated %s: kept %d+%d chars of %d)…\n", name, name, head, tail, size)
	}
	const leastText = 16
	if room-jstext.Len(marker())-2 < leastText {
		separator = ""
	}
	overhead := func() int { return jstext.Len(marker()) + len(separator)*(min(head, 1)+min(tail, 1)) }
	for range 3 {
		left := max(room-overhead(), 0)
		head, tail = left*3/4, left/4
	}
	for head+tail > 0 && head+tail+overhead() > room {
		if over := head + tail + overhead() - room; tail > 0 {
			tail = max(tail-over, 0)
		} else {
			head = max(head-over, 0)
		}
	}
	if separator == "" {
		return jstext.Head(text, head) + marker() + jstext.Tail(text, tail), head, tail
	}
	return joinLines(jstext.Head(text, head), marker(), jstext.Tail(text, tail)), head, tail
}

// cutToDigest cuts AGENTS.md: to 45% of the room for its head, 15% for its tail, and 35% for lines that look like rules.
func cutToDigest(name, text string, room int) (sent string, head, tail int) {
	share := func(ratio float64) int { return int(float64(room) * ratio) }
	head, tail = share(.45), share(.15)
	rules, digestRoom := findRules(text), share(.35)
	for {
		digest, omitted := chooseRules(rules, digestRoom)
		var heading, note string
		if digest != "" {
			heading = "[Policy digest from AGENTS.md]"
		}
		if omitted > 0 {
			note = fmt.Sprintf("[...%d more policy lines omitted...]", omitted)
		}
		sizes := fmt.Sprintf("…(truncated %s: kept %d+policy %d+%d chars of %d)…", name, head, jstext.Len(digest), tail, jstext.Len(text))
		sent = joinLines(jstext.Head(text, head), fmt.Sprintf(readOnMarker, name), heading, digest, note, sizes, jstext.Tail(text, tail))
		switch over := jstext.Len(sent) - room; {
		case over > 0 && tail > 0:
			tail = max(tail-over, 0)
		case over > 0 && head > 1:
			head = max(head-over, 1)
		case over > 0 && digestRoom > 0:
			digestRoom = max(digestRoom-over, 0)
		default:
			return sent, head, tail
		}
	}
}

// The lines that OpenClaw takes for rules, and those of them that it keeps first.
var (
	urgentRule = lazy.Regexp(`(?i)\b(?:AGENTS\.md|scoped|required|must|never|do not|before subtree|security|secret|credential)\b|` +
		`🔴|禁止|嚴禁|不得|絕不|絕對不|切勿`)
	otherRule = lazy.Regexp(`(?i)^(?:#{1,6}|[-*+]|\d+[.)]) |\b(?:owner|test|validation|command|commit|push|github|pr)\b|必須|務必|一律|紅線`)
)

type rule struct {
	text   string // with the line of prose that leads into it
	urgent bool
}

func findRules(text string) (rules []rule) {
	const longest = 240
	lead := ""
	for line := range strings.Lines(text) {
		if line = oneLine(line); jstext.Len(line) > longest {
			line = jstext.Head(line, longest-1) + "…"
		}
		switch urgent := urgentRule().MatchString(line); {
		case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"):
			lead = ""
		case urgent || otherRule().MatchString(line):
			rules, lead = append(rules, rule{joinLines(lead, line), urgent}), ""
		default:
			lead = line
		}
	}
	return rules
}

// chooseRules returns the rules that fit in room, in their own order, and how many do not.
func chooseRules(rules []rule, room int) (digest string, omitted int) {
	if room <= 0 {
		return "", 0
	}
	chosen, omitted := make([]string, len(rules)), len(rules)
	room++ // the first needs no line break
	for _, urgent := range []bool{true, false} {
		for i, r := range rules {
			if cost := jstext.Len(r.text) + 1; r.urgent == urgent && cost <= room {
				chosen[i], room, omitted = r.text, room-cost, omitted-1
			}
		}
	}
	return joinLines(chosen...), omitted
}
