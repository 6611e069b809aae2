package claude

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/files"
	"cairn/store/jsondoc"
	"cairn/store/memory"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
	"cairn/store/transcript"
)

const (
	day              = 24 * time.Hour
	retentionSetting = "cleanupPeriodDays"
	defaultRetention = 30 // days
	longRetention    = 3650
	retentionNotice  = 7 // how many days before its deletion a transcript is reported
)

// CheckMemory checks that Claude Code can decode a file.
func (Agent) CheckMemory(r *checkup.Report, file memory.File) {
	r.CheckUTF8(file, store.IconvHint)
}

// CheckHome checks the settings, the links between MEMORY.md and its topic files, and how long transcripts have left.
func (Agent) CheckHome(r *checkup.Report) {
	s := readSettings(r.Home)
	checkSettings(r, s)
	checkTopics(r, findAutoMemory(r.Home, s))
	checkRetention(r, s, time.Now())
}

func checkSettings(r *checkup.Report, s settings) {
	const name = "config.settings"
	for _, file := range s {
		var fault string
		if syntax, ok := errors.AsType[*json.SyntaxError](file.err); ok {
			text, _ := store.ReadText(file.path)
			line := countLines(text.Text[:min(int(syntax.Offset), len(text.Text))])
			fault = "is not valid JSON near line " + strconv.Itoa(line) + " (comments and trailing commas are not allowed)"
		} else if _, ok := errors.AsType[*json.UnmarshalTypeError](file.err); ok {
			fault = "is not a JSON object"
		} else if invalid, ok := errors.AsType[invalidSetting](file.err); ok {
			fault = "has a wrong value (" + invalid.Error() + ")"
		} else if file.err != nil {
			fault = "cannot be read (" + checkup.Cause(file.err) + ")"
		} else {
			continue
		}
		r.Fail(name, "%s %s, so Claude Code ignores all of it", displayPath(r.Home, file.path), fault).Hintf("correct it in an editor")
	}
	r.Pass(name, "Claude Code can read its settings")
}

// topicLink matches the target of a Markdown link to a Markdown file.
var topicLink = lazy.Regexp(`\]\(\s*<?([^()<>:#\n]+\.md)[^()\n]*\)`)

// checkTopics reports the topic files that the model is not told of, and the links that lead to none.
func checkTopics(r *checkup.Report, auto autoMemory) {
	const name = "memory.topics"
	if auto.dir == "" || auto.off != "" {
		return
	}
	data, _ := store.ReadFile(auto.index()) // the check of each memory file reports one that cannot be read
	whole := parseDocument(data).text
	for _, link := range topicLink().FindAllStringSubmatch(whole, -1) {
		target, _ := url.PathUnescape(link[1])
		if !files.Exists(resolve(r.Home, auto.dir, target)) && !files.Exists(resolve(r.Home, auto.dir, link[1])) {
			r.Warn(name, "MEMORY.md links to %s, and there is no such file", path.Base(link[1])).
				Hintf("correct or remove that line with `cairn memory edit`")
		}
	}
	topics, loaded := auto.topics(), loadedPart(whole)
	for _, topic := range topics {
		if !mentions(whole, topic) {
			r.Warn(name, "MEMORY.md does not link to the topic file %s, so Claude Code is not told of it", topic).
				Hintf("add a line such as \"- [Title](%s)\" with `cairn memory add`, or delete the file", topic)
		} else if !mentions(loaded, topic) {
			r.Warn(name, "MEMORY.md links to the topic file %s only after its cut, so Claude Code is not told of it", topic).
				Hintf("make room with `cairn memory tidy`")
		}
	}
	if len(topics) > 0 {
		r.Pass(name, "MEMORY.md links to every topic file")
	}
}

// mentions reports whether text holds the name of a topic file, and not just as the end of a longer one.
func mentions(text, topic string) bool {
	name := regexp.QuoteMeta(topic) + "|" + regexp.QuoteMeta((&url.URL{Path: topic}).EscapedPath()) + `|\[\[` +
		regexp.QuoteMeta(strings.TrimSuffix(topic, ".md")) + `\]\]`
	matched, _ := regexp.MatchString(`(?:^|[^\pL\pN_-])(?:`+name+`)`, text)
	return matched
}

// checkRetention reports the transcripts that Claude Code will soon delete, which it does by the time of their last change.
func checkRetention(r *checkup.Report, s settings, now time.Time) {
	const name = "sessions.retention"
	days, file := setting[float64](s, retentionSetting)
	if file == "" {
		days, file = defaultRetention, s[0].path
	}
	ctx := context.Background()
	sources, err := Agent{}.Transcripts(ctx, r.Home)
	if err != nil {
		r.Unreadable(name, projectsDir, err)
		return
	}
	due, soonest := 0, days
	for _, source := range sources {
		left := days - float64(now.Sub(source.Modified))/float64(day)
		if strings.HasPrefix(source.ID, subagentPrefix) || left >= soonest && left >= retentionNotice || !hasPrompt(ctx, r.Home, source) {
			continue
		}
		if soonest = min(soonest, left); left < retentionNotice {
			due++
		}
	}
	rule := "Claude Code deletes a transcript " + textfmt.Count(int(days), "day", "days") + " after its last use"
	when := "in " + textfmt.Count(int(math.Ceil(soonest)), "day", "days")
	if soonest <= 0 {
		when = "the next time that it starts"
	}
	var finding *checkup.Finding
	switch {
	case due > 0:
		finding = r.Warn(name, "%s: %s within a week, the first %s", rule, textfmt.Count(due, "conversation goes", "conversations go"), when).
			Hintf("to keep them, set \"%s\": %d in %s", retentionSetting, longRetention, displayPath(r.Home, file))
	case soonest < days:
		finding = r.Add(name, store.StatusOK, "%s (%s); the oldest goes %s", rule, retentionSetting, when)
	default:
		finding = r.Add(name, store.StatusOK, "%s (%s)", rule, retentionSetting)
	}
	if own := s[0]; file == own.path && own.err == nil {
		offerToKeep(finding, max(days, longRetention))
	}
}

// offerToKeep offers to set the days for which transcripts are kept in the user's own settings.
func offerToKeep(f *checkup.Finding, days float64) {
	if f.Hint != "" {
		f.Hint += ", or run `cairn doctor --keep-transcripts`"
	}
	f.Offer(checkup.Fix{File: settingsName, KeepsTranscripts: true, Edit: func(data []byte) []byte {
		text, err := jsondoc.Set(string(data), days, retentionSetting)
		if err != nil {
			return nil
		}
		return []byte(text)
	}}, "Set %s to %.0f in %s", retentionSetting, days, settingsName)
}

// hasPrompt reports whether a file holds a conversation. It reads only as far as the first prompt.
func hasPrompt(ctx context.Context, home store.Home, source transcript.Source) bool {
	found := errors.New("found")
	_, err := Agent{}.Parse(ctx, home, source, nil, func(m transcript.Message) error {
		if m.Role == transcript.Person || m.Role == transcript.Summary {
			return found
		}
		return nil
	})
	return errors.Is(err, found)
}
