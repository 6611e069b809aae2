package claude

import (
	"maps"
	"strings"

	"cairn/store/agent"
	"cairn/store/sys/lazy"
)

const skillsPreface = "The following skills are available"

// recordedPart matches what begins or ends a file in a recorded prompt: its header, a notice that it has gone, or the end of a block.
var recordedPart = lazy.Regexp(`(?m)^` + headerPrefix + `(.+) \(([^()\n]*(?:instructions|memory)[^()\n]*)\):$|^` + removedPrefix +
	`(.+)$|^</system-reminder>(?:\n\n(?:<system-reminder>$|- |` + skillsPreface + `)|\z)`)

// recordedFiles returns, by path, the latest copy of each file in a recorded prompt. A resumed session is sent those that changed.
func recordedFiles(stored string) (instructions, auto map[string]string) {
	instructions, auto = map[string]string{}, map[string]string{}
	parts := recordedPart().FindAllStringSubmatchIndex(stored, -1)
	for i, part := range parts {
		if part[6] >= 0 {
			gone := func(path, _ string) bool { return strings.Contains(stored[part[6]:part[7]]+",", path+",") }
			maps.DeleteFunc(instructions, gone)
			maps.DeleteFunc(auto, gone)
		}
		if part[2] < 0 {
			continue
		}
		path, text := stored[part[2]:part[3]], stored[part[1]:]
		if i+1 < len(parts) {
			text = stored[part[1]:parts[i+1][0]]
		}
		if strings.Contains(stored[part[4]:part[5]], "auto-memory") {
			auto[path] = text
		} else {
			instructions[path] = strings.TrimSpace(text)
		}
	}
	return instructions, auto
}

// SplitFiles returns the instruction files of a recorded prompt.
func (Agent) SplitFiles(stored string) map[string]string {
	instructions, _ := recordedFiles(stored)
	return instructions
}

// DiffBlock compares MEMORY.md, by line, or the names of the skills with a recorded prompt.
func (Agent) DiffBlock(blocks []agent.Block, index int, stored string) (added, removed []string) {
	var now, then []string
	switch b := blocks[index]; b.Name {
	case agent.Memory:
		_, auto := recordedFiles(stored)
		for _, text := range auto { // there is one, though its folder may have moved
			then = quotedLines(text)
		}
		now = quotedLines(quote(b.Text))
	case agent.Skills:
		// The recorded list also has the skills that are built in, which cannot be told from those that were removed.
		return agent.Without(skillNames(b.Text), skillNames(stored)), []string{}
	default: // no other block is compared line by line
	}
	return agent.Without(now, then), agent.Without(then, now)
}

// quotedLines returns the lines of MEMORY.md that have text, from the form in which it is sent.
func quotedLines(text string) (lines []string) {
	for line := range strings.SplitSeq(text, "\n") {
		if line, ok := strings.CutPrefix(line, "> "); ok && strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "WARNING: MEMORY.md is") {
			lines = append(lines, line)
		}
	}
	return lines
}

var skillLine = lazy.Regexp(`(?m)^- (\S+?)(?::? .*)?$`)

func skillNames(text string) (names []string) {
	for _, match := range skillLine().FindAllStringSubmatch(text[max(0, strings.Index(text, skillsPreface)):], -1) {
		names = append(names, match[1])
	}
	return names
}
