package hermes

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/memory"
	"cairn/store/sys/lazy"
)

// loader reads, scans and cuts files of instructions as Hermes does: SOUL.md and a project's own.
type loader struct {
	dialect store.Dialect
	limit   int // the most characters that are loaded whole
}

// newLoader knows the size of the model's window only from the configuration. Hermes can also ask the provider.
func newLoader(home store.Home, config *store.Config) loader {
	const key, least, most = "context_file_max_chars", 20_000, 500_000
	limit := config.Int(key, 0)
	if limit <= 0 || config.IsText(key) {
		limit = min(max(int(float64(config.Int("model.context_length", 0))*4*0.06), least), most)
	}
	return loader{home.Dialect(), limit}
}

// read returns the trimmed text of b's source. If there is none, it gives b the reason.
func (l loader) read(b *agent.Block) string {
	data, err := store.ReadFile(b.Source)
	text := strings.TrimFunc(store.UnixLines(string(data)), memory.IsSpace)
	switch text = withoutBOM(l.dialect, text); {
	case errors.Is(err, fs.ErrNotExist):
		b.Reason = agent.Because("missing", "there is no "+b.Title)
	case err != nil:
		b.Reason, b.Faulty = agent.Because("unreadable", err.Error()), true
	case !utf8.Valid(data):
		b.Reason, b.Faulty = agent.Because("undecodable", b.Title+" is not saved as UTF-8"), true
	case text == "":
		b.Reason = agent.Because(agent.CauseEmpty, b.Title+" is empty")
	default:
		return text
	}
	return ""
}

// scan returns b, with a notice in place of its text if Hermes's scan objects to that. The notice calls the file name.
func (l loader) scan(b agent.Block, name string) agent.Block {
	threats := l.dialect.Scanner.SoulThreats(b.Text)
	if len(threats) == 0 {
		return b
	}
	b.Faulty = true
	return b.Include(
		fmt.Sprintf("[BLOCKED: %s contained potential prompt injection (%s). Content not loaded.]", name, strings.Join(threats, ", ")),
		agent.Because("hidden", l.dialect.Scanner.SoulHiddenReason(b.Text)+", so a notice replaces the whole file"),
	)
}

// cut returns b, without the middle of its text if that is over the limit. The marker calls the file name, and points to path.
func (l loader) cut(b agent.Block, name, path string) agent.Block {
	runes, head, tail := []rune(b.Text), int(float64(l.limit)*0.7), int(float64(l.limit)*0.2)
	if len(runes) <= l.limit {
		return b
	}
	link := " — if"
	if l.dialect.NamesCutSections {
		link = "." + omittedSections(b.Text, head, len(runes)-tail) + " If"
	}
	marker := fmt.Sprintf("\n\n[...truncated %s: kept %d+%d of %d chars. The middle is omitted%s you need the full "+
		"instructions, read the complete file with the read_file tool: %s]\n\n", name, head, tail, len(runes), link, path)
	b.Faulty = true
	return b.Include(string(runes[:head])+marker+string(runes[len(runes)-tail:]),
		agent.Because("cut",
			fmt.Sprintf("the text is over %d characters, so its middle is left out; shorten it, or raise context_file_max_chars", l.limit)))
}

var sectionTitle = lazy.Regexp(`^#{1,6} (\S.*)`)

// omittedSections returns the sentence that names the Markdown headings that begin between two offsets in characters, if any do.
func omittedSections(text string, start, end int) string {
	const most = 15
	var titles []string
	offset, fenced := 0, false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimFunc(line, memory.IsSpace)
		if strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~") {
			fenced = !fenced
		} else if match := sectionTitle().FindStringSubmatch(trimmed); match != nil && !fenced && start <= offset && offset < end {
			titles = append(titles, match[1])
		}
		offset += utf8.RuneCountInString(line)
	}
	if len(titles) == 0 {
		return ""
	}
	if len(titles) > most {
		titles = append(titles[:most], "...")
	}
	return " Omitted sections: " + strings.Join(titles, "; ") + "."
}
