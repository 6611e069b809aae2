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
	for question := range result.Get("questions").Items() {
		var own string
		if asked := question.Get("question"); asked.IsString() {
			own = result.Get("answers", string(asked[1:len(asked)-1])).Text() // Get takes a name as it is written
		}
		for range question.Get("options").Items() { // several may have been picked, in any order, before any words of their own
			for option := range question.Get("options").Items() {
				if label := option.Get("label").Text(); own == label {
					own = ""
				} else if question.Get("multiSelect").Bool() {
					own = strings.TrimPrefix(own, label+", ")
				}
			}
		}
		typed = join(typed, "\n", own)
	}
	for _, annotation := range result.Get("annotations").Fields() {
		typed = join(typed, "\n", annotation.Get("notes").Text())
	}
	return typedText(typed)
}
