package sero

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/agent/sero/internal/serofile"
	"cairn/store/memory"
)

// omit returns s as text that a budget or a cap keeps out.
func omit(s agent.Block, text string, reason agent.Reason) agent.Block {
	s.Text, s.Tokens, s.Included, s.Faulty, s.Reason = text, store.Tokens(text), false, true, reason
	return s
}

// absent returns s as a source that gives nothing, because of err or else because it is empty.
func absent(s agent.Block, err error) agent.Block {
	if s.Reason = agent.Because(agent.CauseEmpty, "there is nothing here for the agent"); err != nil {
		s.Reason, s.Faulty = agent.Because("unreadable", err.Error()), true
	}
	return s
}

// Prompt returns Sero's memory sections, in its order and within its budgets, then what cairn adds.
func (Agent) Prompt(home store.Home, in agent.PromptInput) agent.Prompt {
	r := promptReader{home: home, mem: in.Memory, settings: readSettings(home)}
	passages, matches := in.Search(true)
	if serofile.Detect(os.DirFS(home.Dir)) == serofile.Classic { // the passages are one of its sections
		return agent.Prompt{
			Blocks: append(r.classic(in.Query, passages), in.Engrams()...),
			Join:   joiner("\n\n## Memory\n\n", "\n\n---\n\n"),
		}
	}
	return agent.Prompt{Blocks: slices.Concat(r.entryStore(in.Query), in.Engrams(), matches), Join: joiner("## Memory\n\n", "\n\n")}
}

func joiner(heading, separator string) func([]agent.Block) string {
	return func(sent []agent.Block) string {
		if len(sent) == 0 {
			return ""
		}
		return heading + strings.Join(agent.Texts(sent), separator)
	}
}

type promptReader struct {
	home     store.Home
	mem      *memory.Store
	settings settings
}

func (r promptReader) section(target memory.Target, file string) agent.Block {
	return agent.Block{Name: agent.BlockName(target), Title: path.Base(file), Source: r.home.Path(file), Path: r.home.Path(file)}
}

// read returns the text of a file in the home. A missing one is empty.
func (r promptReader) read(file string) (string, error) {
	text, err := store.ReadText(r.home.Path(file))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text.Text, err
}

func (r promptReader) retrieves() bool {
	setting := cmp.Or(strings.TrimSpace(os.Getenv("SERO_MEMORY_AUTO_RETRIEVE")), r.settings.autoRetrieve)
	return !strings.EqualFold(setting, "off") && os.Getenv("SERO_MEMORY_NO_SEARCH") != "1"
}
