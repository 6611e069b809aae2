package codex

import (
	"bytes"
	"fmt"
	"path/filepath"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/memory"
)

const (
	summaryFile = "memory_summary.md"
	memoriesV1  = "memories"
	memoriesV2  = "memories_v2"

	summaryLimit = 10_000 // bytes
	tokenBytes   = 4
)

// memoriesDir returns the folder of the generated memories, which all projects share.
func (c *config) memoriesDir(home store.Home) string {
	if c.Memories.Version == "v1" || c.Memories.Version != "v2" && files.IsDir(home.Path(memoriesV1)) {
		return home.Path(memoriesV1)
	}
	return home.Path(memoriesV2)
}

// summary returns the one generated file that is sent.
func (c *config) summary(home store.Home) loadedFile {
	f := readFile(filepath.Join(c.memoriesDir(home), summaryFile))
	switch {
	case !c.feature("memories", c.feature("memory_tool", false)):
		return f.skip(agent.CauseOff, "memories are off until config.toml has memories = true under [features]")
	case !c.Memories.Use:
		return f.skip(agent.CauseOff, "use_memories is false in config.toml")
	case !utf8.Valid(f.data):
		return f.skip("unreadable", "the memory summary is not UTF-8")
	}
	f.measure = func(data []byte) memory.Reading {
		text := bytes.TrimSpace(data)
		lead := len(data) - len(bytes.TrimLeftFunc(data, unicode.IsSpace))
		from, to := middleOf(text)
		return memory.Reading{
			Meters: []memory.Meter{{Unit: unit, Used: len(text), Limit: summaryLimit}}, Gap: memory.GapAt(data, lead+from, lead+to),
		}
	}
	text := bytes.TrimSpace(f.data)
	f.sent = string(text)
	if from, to := middleOf(text); from < to {
		f.sent = fmt.Sprintf("%s…%d tokens truncated…%s", text[:from], (len(text)-summaryLimit+tokenBytes-1)/tokenBytes, text[to:])
		f.loss = agent.Because("cut", fmt.Sprintf("it has %s bytes, so Codex leaves out its middle to fit %s",
			humanize.Comma(int64(len(text))), humanize.Comma(summaryLimit)))
	}
	return f
}

// middleOf returns the part of a summary that Codex leaves out. It keeps whole characters at both ends.
func middleOf(text []byte) (from, to int) {
	if len(text) <= summaryLimit {
		return 0, 0
	}
	from, to = summaryLimit/2, len(text)-summaryLimit/2
	for from > 0 && !utf8.RuneStart(text[from]) {
		from--
	}
	for to < len(text) && !utf8.RuneStart(text[to]) {
		to++
	}
	return from, to
}
