package claude

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"

	"cairn/store/files"
	"cairn/store/sys/lazy"
	"cairn/store/transcript"
)

const subagentPrefix = "agent-"

var subagentID = lazy.Regexp(`^[\w-]+$`)

// isHousekeeping reports whether Claude Code ran a subagent for itself, to write a summary or to suggest a prompt.
func isHousekeeping(id string) bool {
	return strings.HasPrefix(id, subagentPrefix+"acompact-") || strings.HasPrefix(id, subagentPrefix+"aprompt_suggestion-")
}

// reportKey returns the key of the reply with which a subagent made report, or 0 if its file has none. The caller's file
// at path repeats that reply as the result of a call, and by sharing the key the two give one hit.
func reportKey(ctx context.Context, path, agentID, report string) (key uint64) {
	if !subagentID().MatchString(agentID) {
		return 0
	}
	id, dir := subagentPrefix+agentID, filepath.Dir(path)
	own := strings.TrimSuffix(filepath.Base(path), transcriptExt)
	for _, folder := range []string{own + "/subagents/", "", "*/subagents/"} { // the last is for a fork, whose parent has the file
		found := files.Glob(dir, folder+id+transcriptExt)
		if len(found) == 0 {
			continue
		}
		p := parser{id: id, subagent: true, emit: func(m transcript.Message) error {
			if m.Role == transcript.Assistant && m.Text == report {
				key, _ = strconv.ParseUint(m.Key, keyBase, 64)
			}
			return nil
		}}
		_ = p.read(ctx, filepath.Join(dir, found[0])) // the file's own parse reports any fault
		break
	}
	return key
}

// reportOf returns what a subagent that has finished said last, from the toolUseResult of the call that ran it.
func reportOf(result transcript.Value) (report string) {
	for block := range result.Get("content").Items() {
		report = join(report, "\n\n", strings.TrimSpace(block.Get("text").Text()))
	}
	return report
}
