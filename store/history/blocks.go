package history

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/sys/lazy"
)

// The markers of a memory block in a system prompt.
const (
	blockRule   = "══════════════════════════════════════════════"
	delimiter   = "\n§\n"
	blockedMark = "[BLOCKED: "
)

var blockHeader = lazy.Regexp(`(?m)^` + blockRule +
	`\n(MEMORY \(your personal notes\)|USER PROFILE \(who the user is\)) \[\d+% — ([\d,]+)/[\d,]+ chars\]\n` + blockRule + `\n`)

// Block is one memory file as a system prompt shows it.
type Block struct {
	Target  memory.Target
	Text    string   // byte for byte, with its header
	Entries []string // one that the agent hid is a notice that begins "[BLOCKED: "
}

// Blocks returns the memory blocks of a system prompt. A file that was empty or switched off has none.
func Blocks(prompt string) []Block {
	var blocks []Block
	for {
		at := blockHeader().FindStringSubmatchIndex(prompt)
		if at == nil {
			return blocks
		}
		b := Block{Target: memory.Notes}
		if strings.HasPrefix(prompt[at[2]:], "USER") {
			b.Target = memory.Profile
		}
		size, _ := strconv.Atoi(strings.ReplaceAll(prompt[at[4]:at[5]], ",", "")) // an overflow is handled like any other wrong size
		body := blockBody(prompt[at[1]:], size)
		b.Text, b.Entries = prompt[at[0]:at[1]+len(body)], splitEntries(body)
		blocks, prompt = append(blocks, b), prompt[at[1]+len(body):]
	}
}

// blockBody returns the start of rest that a header counts as size characters. An entry may hold
// blank lines, so only that count says where a block ends. If it is wrong, the block is taken to end
// at the first blank line of its last entry.
func blockBody(rest string, size int) string {
	end := len(rest)
	for i := range rest {
		if size == 0 {
			end = i
			break
		}
		size--
	}
	if size == 0 && (end == len(rest) || strings.HasPrefix(rest[end:], "\n\n")) {
		return rest[:end]
	}
	rest, _, _ = strings.Cut(rest, "\n\n"+blockRule)
	last := max(strings.LastIndex(rest, delimiter), 0)
	tail, _, _ := strings.Cut(rest[last:], "\n\n")
	return rest[:last+len(tail)]
}

// splitEntries splits text as the agent does when it reads a file.
func splitEntries(text string) []string {
	var entries []string
	for entry := range strings.SplitSeq(text, delimiter) {
		if entry = trim(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

// snapshot is the memory in a session's stored prompt.
type snapshot struct {
	sessionID      string
	started, until sessions.Time // of the session; the prompt was built by the second
	blocks         []Block       // none if memory was empty, or withheld as it is from subagents
}

// readSnapshots returns the memory in the last n stored prompts, and in those of the sessions whose writes name an entry by a
// few of its words, oldest first. Equal prompts share their blocks.
func readSnapshots(ctx context.Context, db *sessions.DB, n int, writes []*write) ([]snapshot, error) {
	var ids []string
	for _, w := range writes {
		if slices.ContainsFunc(w.Steps, func(s step) bool { return s.Entry == "" && s.Quote != "" }) {
			ids = append(ids, w.SessionID)
		}
	}
	prompts, err := db.LatestPrompts(ctx, blockRule, n, ids...)
	snapshots := make([]snapshot, len(prompts))
	var last []Block
	for i, p := range prompts {
		if !hasSameBlocks(p.Text, last) {
			last = Blocks(p.Text)
		}
		snapshots[i] = snapshot{p.SessionID, p.Time, p.Until, last}
	}
	return snapshots, err
}

// hasSameBlocks reports whether text begins with exactly these blocks. It is far cheaper than parsing.
func hasSameBlocks(text string, blocks []Block) bool {
	for _, b := range blocks {
		var ok bool
		if text, ok = strings.CutPrefix(text, b.Text); !ok {
			return false
		}
		text = strings.TrimPrefix(text, "\n\n")
	}
	return !strings.Contains(text, blockRule)
}
