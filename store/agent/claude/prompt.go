package claude

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/memory"
)

// Prompt returns a block for each instruction file, then MEMORY.md and the list of skills. A file's block has the
// text that a transcript records for it, and Join puts those in the frame in which they are sent.
func (Agent) Prompt(home store.Home, in agent.PromptInput) agent.Prompt {
	l := loadInstructions(home)
	var first, last []agent.Block
	var sent []sentFile
	for _, file := range l.files {
		b := agent.Block{Name: agent.Project, Title: displayPath(home, file.path), Source: file.path, Reason: file.reason, Faulty: file.faulty}
		switch {
		case file.loading != memory.AtStart:
			last = append(last, b)
		case file.text == "":
			b.Reason = agent.Because(agent.CauseEmpty, "it has no text, outside front matter and comments")
			last = append(last, b)
		default:
			first, sent = append(first, b.Include(file.text, file.reason)), append(sent, file.sentFile)
		}
	}
	if auto := findAutoMemory(home, l.settings); auto.dir != "" && !l.sends(auto.index()) {
		b := indexBlock(auto)
		if first = append(first, b); b.Included {
			sent = append(sent, sentFile{b.Source, scopeAuto, b.Text})
		}
	}
	_, matches := in.Search(false)
	return agent.Prompt{
		Blocks: slices.Concat(first, []agent.Block{in.Skills()}, last, in.Engrams(), matches),
		Unseen: "Claude Code's own instructions, its tools and built-in skills, the git status, or what hooks and MCP servers add",
		Join:   func(texts []string) string { return joinTexts(sent, texts) },
	}
}

func indexBlock(auto autoMemory) agent.Block {
	b := agent.Block{Name: agent.Memory, Title: indexName, Source: auto.index()}
	data, err := store.ReadFile(b.Source)
	text := parseDocument(data).text
	switch kept := loadedPart(text); {
	case auto.off != "":
		b.Reason = agent.Because(agent.CauseOff, auto.off)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		b.Reason, b.Faulty = agent.Because("unreadable", err.Error()), true
	case text == "":
		b.Reason = agent.Because(agent.CauseEmpty, "Claude Code has saved no memory of this project")
	case kept != text:
		b.Faulty = true
		return b.Include(sentIndex(text), agent.Because("cut", fmt.Sprintf(
			"Claude Code reads 200 lines or 25,000 characters, and stops in line %d of %d", countLines(kept), countLines(text))))
	default:
		return b.Include(text, agent.Because("always", "the index of this project's auto memory"))
	}
	return b
}

// joinTexts frames those of texts that are the files', which come first and in their order, and adds the others.
func joinTexts(sent []sentFile, texts []string) string {
	var chosen []sentFile
	for _, file := range sent {
		if len(texts) > 0 && texts[0] == file.text {
			chosen, texts = append(chosen, file), texts[1:]
		}
	}
	text := frame(chosen)
	for _, other := range texts {
		text = join(text, "\n\n", other)
	}
	return text
}
