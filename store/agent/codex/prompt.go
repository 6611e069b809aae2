package codex

import (
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
)

// What Codex puts around the files.
const (
	summaryBegins       = "========= MEMORY_SUMMARY BEGINS ========="
	summaryEnds         = "========= MEMORY_SUMMARY ENDS ========="
	instructionsHeading = "# AGENTS.md instructions"
	instructionsStart   = "\n\n<INSTRUCTIONS>\n"
	instructionsEnd     = "\n</INSTRUCTIONS>"
	projectDivider      = "\n\n--- project-doc ---\n\n"
)

// Prompt returns, in the order sent, the developer instructions, the memory summary, the skills and the instruction files.
func (Agent) Prompt(home store.Home, in agent.PromptInput) agent.Prompt {
	c := readConfig(home)
	p := agent.Prompt{Join: c.join, Unseen: "Codex's own instructions, its guidance on memory, its permissions, its tools and the environment"}
	for _, layer := range c.layers {
		if layer.err != nil {
			p.Warnings = append(p.Warnings, "Codex will not start until "+files.AbbreviateHome(layer.path)+" is mended: "+layer.fault())
		}
	}
	if c.Developer != "" {
		b := agent.Block{Name: agent.Personality, Title: "developer_instructions", Source: home.Path(configFile)}
		p.Blocks = append(p.Blocks, b.Include(c.Developer, agent.Because("set", "config.toml adds it to every session")))
	}
	add := func(name agent.BlockName, title, why string, f loadedFile) {
		if !f.missing() || f.isDefault {
			p.Blocks = append(p.Blocks, f.block(name, title, why))
		}
	}
	add(agent.Memory, summaryFile, "Codex generates it from past sessions, and sends it in every project", c.summary(home))
	p.Blocks = append(p.Blocks, in.Skills())
	for _, f := range globalFiles(home) {
		add(agent.User, files.AbbreviateHome(f.path), "Codex sends it in every project", f)
	}
	for _, f := range c.projectFiles() {
		title, _ := filepath.Rel(c.dirs[0], f.path) // both are absolute
		add(agent.Project, title, "Codex sends one file from each folder, from the project's root down to where it starts", f)
	}
	return p
}

func (f loadedFile) block(name agent.BlockName, title, why string) agent.Block {
	b := agent.Block{Name: name, Title: title, Source: f.path, Path: f.path}
	switch {
	case f.skipped.Cause != "":
		b.Reason = f.skipped
	case f.err != nil && !f.missing():
		b.Reason, b.Faulty = agent.Because("unreadable", f.err.Error()), true
	case f.loss.Cause != "":
		b.Reason, b.Faulty = f.loss, true
	case f.sent == "":
		b.Reason = agent.Because(agent.CauseEmpty, "there is nothing in it")
	default:
		b.Reason = agent.Because("always", why)
	}
	if f.sent == "" {
		return b
	}
	return b.Include(f.sent, b.Reason)
}

// join puts Codex's own wording around its blocks, and the extra ones after them.
func (c *config) join(blocks []agent.Block) string {
	var parts, global, project, extras []string
	for _, b := range blocks {
		switch b.Name {
		case agent.Memory:
			parts = append(parts, summaryBegins+"\n"+b.Text+"\n"+summaryEnds)
		case agent.User:
			global = append(global, b.Text)
		case agent.Project:
			project = append(project, b.Text)
		case agent.Personality, agent.Skills:
			parts = append(parts, b.Text)
		default:
			extras = append(extras, b.Text)
		}
	}
	heading, sections := instructionsHeading, global
	if len(project) > 0 {
		heading, sections = heading+" for "+c.dirs[len(c.dirs)-1], append(sections, strings.Join(project, "\n\n"))
	}
	if len(sections) > 0 {
		parts = append(parts, heading+instructionsStart+strings.Join(sections, projectDivider)+instructionsEnd)
	}
	return strings.Join(append(parts, extras...), "\n\n")
}

// splitInstructions returns the global and the project's instructions as they stand in a recorded prompt.
func splitInstructions(stored string) (global, project string) {
	block, _ := between(stored, instructionsHeading, instructionsEnd)
	folder, text, _ := strings.Cut(block, instructionsStart)
	if note, rest, _ := strings.Cut(text, "\n\n"); strings.Contains(note, "previously provided AGENTS.md instructions") {
		text = rest // a resumed thread is told that these replace the old ones, or that there are none now
	}
	global, project, both := strings.Cut(text, projectDivider)
	if !both && folder != "" {
		return "", text
	}
	return global, project
}

// SplitPrompt returns the project's instructions in a recorded prompt. Codex has no identity file.
func (Agent) SplitPrompt(stored string) (identity, project string) {
	_, project = splitInstructions(stored)
	return "", project
}

// DiffBlock compares the memory summary, the list of skills or the global instructions with a recorded prompt, by line.
func (Agent) DiffBlock(blocks []agent.Block, index int, stored string) (added, removed []string) {
	var now, then []string
	switch b := blocks[index]; {
	case b.Name == agent.Memory:
		summary, _ := between(stored, summaryBegins, summaryEnds)
		now, then = textLines(b.Text), textLines(summary)
	case b.Name == agent.Skills:
		list, _ := between(stored, promptMarks[skillsPart].start, promptMarks[skillsPart].end)
		now, then = listedSkills(b.Text), listedSkills(list)
	case b.Name == agent.User && (index == 0 || blocks[index-1].Name != agent.User): // the first is the one that counts
		global, _ := splitInstructions(stored)
		now, then = textLines(b.Text), textLines(global)
	}
	return agent.Without(now, then), agent.Without(then, now)
}

func textLines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

func listedSkills(list string) (names []string) {
	for line := range strings.Lines(list) {
		if name, rest, _ := strings.Cut(line, ": "); strings.HasPrefix(name, "- ") && strings.Contains(rest, "(file: ") {
			names = append(names, name[len("- "):])
		}
	}
	return names
}
