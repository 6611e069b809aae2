package record

import (
	"fmt"

	"cairn/store/sessions"
)

// checkpointEvery is the interval in the configuration that Hermes's installer writes.
const checkpointEvery = 15

// checkpoint returns a prompt to review the work for a skill, if messages, which brought a session to total tool
// calls, reached or passed a multiple of the interval. Otherwise it returns "".
func (r *Recorder) checkpoint(total int, messages []sessions.Message) string {
	before := total
	for _, m := range messages {
		before -= len(m.ToolCalls)
	}
	if before == total {
		return ""
	}
	every := r.home.Config().Int("skills.creation_nudge_interval", checkpointEvery)
	if every <= 0 || before/every == total/every {
		return ""
	}
	return fmt.Sprintf("Self-evaluation checkpoint, at tool call %d. Look back over this work. Did it take many steps, "+
		"get past an error, change course on the user's word, or repeat an earlier job? If it holds a procedure "+
		"that you would use again, patch the skill that covers it, or create one if none does: when to use it, "+
		"the steps that worked, the pitfalls, and how to verify the result. Leave out secrets. "+
		"If nothing is worth keeping, carry on.", total)
}
