package doctor

import (
	"fmt"
	"slices"
	"strings"

	"cairn/store/agent"
	"cairn/store/doctor/checkup"
	"cairn/store/memory"
)

// checkLoading reports the Markdown files that the agent cuts or never loads, and whatever else its prompt lacks by a fault.
func (r *run) checkLoading(files []memory.File) {
	const cut, never = "memory.cut", "memory.loaded"
	agentName, faults := r.Home.Agent.Name(), r.promptFaults()
	loaded := map[string]bool{}
	for _, file := range files {
		for _, entry := range file.Entries {
			loaded[entry.Text] = loaded[entry.Text] || file.Loaded && !entry.Cut
		}
	}
	for _, file := range files {
		// A copy of a file that is loaded, as kept for another agent, loses nothing.
		loses := slices.ContainsFunc(file.Entries, func(e memory.Entry) bool { return !e.Structural && !loaded[e.Text] })
		switch {
		case file.Cut:
			r.Warn(cut, "%s %s. %s", file.Name(), overLimit(file), strings.TrimSuffix(file.Shortfall(), ".")).
				Hintf("make room with %s", checkup.MemoryCommand("tidy", file))
		case file.Loading == memory.Never && loses:
			r.Warn(never, "%s never loads %s: %s", agentName, file.Name(), file.Reason).
				Hintf("if that is not meant, move what matters to a file that it loads; `cairn memory list` shows which")
		default:
			continue
		}
		faults = slices.DeleteFunc(faults, func(b agent.Block) bool { return b.Source == file.Path })
	}
	for _, b := range faults {
		if !r.HasFault("memory.format") || b.Reason.Cause != "unreadable" {
			r.Warn(never, "%s does not get all of %s: %s", agentName, b.Title, b.Reason.Explanation).Hintf("`cairn context` shows what it gets")
		}
	}
	r.Pass(cut, "%s cuts no file short", agentName)
	r.Pass(never, "%s leaves out no whole file that is meant for it", agentName)
}

// promptFaults returns the blocks of the agent's prompt, other than the skills, of which it gets less than was written.
func (r *run) promptFaults() []agent.Block {
	prompter, ok := r.Home.Agent.(agent.Prompter)
	if !ok {
		return nil
	}
	return slices.DeleteFunc(prompter.Prompt(r.Home, agent.MemoryOnly(r.mem)).Blocks, func(b agent.Block) bool { return !b.Faulty })
}

func overLimit(file memory.File) string {
	text := fmt.Sprintf("has %s %s against a limit of %s", number(file.Used), file.Unit, number(file.Limit))
	if file.Shared > 0 {
		text += " that it shares with other files"
	}
	return text
}
