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
	scopes := map[string]scope{} // by path
	for _, file := range l.files {
		b := agent.Block{Name: agent.Project, Title: displayPath(home, file.path), Source: file.path, Reason: file.reason, Faulty: file.faulty}
		switch {
		case file.loading != memory.AtStart:
			last = append(last, b)
		case file.text == "":
			b.Reason = agent.Because(agent.CauseEmpty, "it has no text, outside front matter and comments")
			last = append(last, b)
		default:
			first, scopes[file.path] = append(first, b.Include(file.text, file.reason)), file.scope
		}
	}
	if auto := findAutoMemory(home, l.settings); auto.dir != "" && !l.sends(auto.index()) {
		first, scopes[auto.index()] = append(first, indexBlock(auto)), scopeAuto
	}
	return agent.Prompt{
		Blocks: slices.Concat(first, []agent.Block{in.Skills()}, last),
		Unseen: "Claude Code's own instructions, its tools and built-in skills, the git status, or what hooks and MCP servers add",
		Join:   func(sent []agent.Block) string { return joinBlocks(sent, scopes) },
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

// joinBlocks puts the blocks of files in their frame, and the others after it.
func joinBlocks(blocks []agent.Block, scopes map[string]scope) string {
	var sent []sentFile
	var others string
	for _, b := range blocks {
		if b.Name == agent.Project || b.Name == agent.Memory {
			sent = append(sent, sentFile{b.Source, scopes[b.Source], b.Text})
		} else {
			others = join(others, "\n\n", b.Text)
		}
	}
	return join(frame(sent), "\n\n", others)
}
