package claude

import (
	"strings"

	"cairn/store/transcript"
)

// typedInDialog returns what the person typed while refusing, allowing or answering the call that gave result.
func (r *row) typedInDialog(result transcript.Message) (typed string) {
	if result.ToolName == "AskUserQuestion" && !result.Failed {
		return typedAnswers(r.result)
	}
	if result.Failed && strings.HasPrefix(result.Text, "The user doesn't want to proceed") {
		_, typed, _ = strings.Cut(result.Text, "the user said:\n")
	}
	if strings.HasPrefix(r.decision.Get("source").Text(), "user") { // otherwise, text beside a result is Claude Code's own
		for block := range r.message.Get("content").Items() {
			typed = join(typed, "\n", withoutInjected(block.Get("text").Text()))
		}
	}
	return typedText(typed)
}

// typedAnswers returns the notes and the answers in the result of a questionnaire, without the options that were only picked.
func typedAnswers(result transcript.Value) (typed string) {
	picked := map[string]bool{}
	for question := range result.Get("questions").Items() {
		for option := range question.Get("options").Items() {
			for part := range strings.SplitSeq(option.Get("label").Text(), ", ") {
				picked[part] = true
			}
		}
	}
	for _, answer := range result.Get("answers").Fields() {
		own := ""
		for part := range strings.SplitSeq(answer.Text(), ", ") { // several options, and then any words of their own
			if own != "" || !picked[part] {
				own = join(own, ", ", part)
			}
		}
		typed = join(typed, "\n", own)
	}
	for _, annotation := range result.Get("annotations").Fields() {
		typed = join(typed, "\n", annotation.Get("notes").Text())
	}
	return typedText(typed)
}
