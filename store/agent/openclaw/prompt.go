package openclaw

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/memory"
	"cairn/store/sys/lazy"
)

// fileNotes are the lines, word for word, by which OpenClaw introduces the files that it sends.
var fileNotes = []struct{ name, note string }{
	{soulFile, "persona/tone. Follow it unless higher-priority instructions override."},
	{memoryFile, "durable non-profile facts and decisions; use when relevant unless higher-priority instructions override."},
	{userFile, "durable user preferences and profile directives; follow unless higher-priority instructions override."},
}

// OpenClaw takes these out of a file once it has been measured.
var (
	heartbeatPrompt = lazy.Regexp("Default heartbeat prompt:\r?\n`(?:Read HEARTBEAT\\.md if it exists|" +
		"Follow the heartbeat monitor scratch context when provided\\.)[^`\r\n]*HEARTBEAT_OK\\.`")
	blankLines = lazy.Regexp(`\n{3,}`)
)

// Prompt returns the skills and the workspace's files, as a direct chat with the chosen agent gets them.
func (Agent) Prompt(home store.Home, in agent.PromptInput) agent.Prompt {
	c := readConfig(home)
	p := agent.Prompt{
		Blocks: []agent.Block{in.Skills()},
		Unseen: "OpenClaw's own instructions, its warning about files that were cut, its tools and what its plugins and hooks add",
		Join:   join,
	}
	if c.err != nil {
		p.Warnings = append(p.Warnings, "OpenClaw will not start until "+configFile+" is mended: "+c.fault())
	}
	for _, f := range c.loadStartFiles() {
		if !f.missing || f.sent.text != "" || f.name == memoryFile {
			p.Blocks = append(p.Blocks, f.block())
		}
	}
	return p
}

func (f startFile) block() agent.Block {
	name := cmp.Or(map[string]agent.BlockName{memoryFile: agent.Memory, userFile: agent.User}[f.name], agent.Project)
	b := agent.Block{Name: name, Title: f.name, Source: f.path, Path: f.path}
	switch {
	case f.skipped.Cause != "":
		b.Reason, b.Faulty = f.skipped, f.faulty
	case f.missing && f.sent.text != "":
		b.Path, b.Reason = "", agent.Because("missing", "OpenClaw sends a line that says so")
	case f.sent.size == 0:
		b.Reason = agent.Because(agent.CauseEmpty, "there is nothing in it")
	case f.sent.text == "" && f.total-f.before < leastRoom:
		b.Reason, b.Faulty = agent.Because(agent.CauseNoRoom, noRoom), true
	case f.sent.text == "":
		b.Reason, b.Faulty = agent.Because("too large", "OpenClaw reads no file over 2 MiB"), true
	case f.sent.gap != memory.Gap{}:
		why := fmt.Sprintf("it has room for %d of its %d characters, so OpenClaw cuts the middle", min(f.limit, f.total-f.before), f.sent.size)
		b.Reason, b.Faulty = agent.Because("cut", why), true
	case f.name == memoryFile:
		b.Reason = agent.Because("direct chats", "OpenClaw does not send it to a group")
	default:
		b.Reason = agent.Because("always", "OpenClaw sends it from the workspace")
	}
	if f.sent.text == "" {
		return b
	}
	return b.Include(blankLines().ReplaceAllString(heartbeatPrompt().ReplaceAllString(f.sent.text, ""), "\n\n"), b.Reason)
}

// join puts OpenClaw's own wording around its blocks, and the extra ones after them.
func join(blocks []agent.Block) string {
	var parts, names, extras []string
	var sections strings.Builder
	for _, b := range blocks {
		switch b.Name {
		case agent.Skills:
			parts = append(parts, b.Text)
		case agent.Project, agent.Memory, agent.User:
			names = append(names, b.Title)
			sections.WriteString(joinLines("## "+filepath.ToSlash(b.Source), b.Text) + "\n")
		default:
			extras = append(extras, b.Text)
		}
	}
	if len(names) > 0 {
		lines := []string{"# Project Context", "Loaded project context:"}
		for _, f := range fileNotes {
			if slices.Contains(names, f.name) {
				lines = append(lines, f.name+": "+f.note)
			}
		}
		parts = append(parts, joinLines(append(lines, sections.String())...))
	}
	return strings.Join(append(parts, extras...), "\n\n")
}
