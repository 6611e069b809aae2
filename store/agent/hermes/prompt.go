package hermes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/memory"
	"cairn/store/sys/lazy"
)

// Prompt returns SOUL.md, the skill index, the project's files and the memory blocks as Hermes loads them, then what cairn can add.
func (Agent) Prompt(home store.Home, in agent.PromptInput) agent.Prompt {
	config := home.Config()
	_, matches := in.Search(false)
	if in.Query != "" && len(matches) == 0 {
		matches = []agent.Block{
			{Name: agent.Match, Title: "Older passages", Reason: agent.Because("no match", "no daily log or conversation has the question's words")},
		}
	}
	engrams := in.Engrams()
	for i := range engrams {
		engrams[i].Extra = !slices.Contains(config.Strings("plugins.enabled"), "plur") && config.String("memory.provider", "") != "plur"
	}
	l := newLoader(home, config)
	first, second := []agent.Block{in.Skills()}, l.projectBlocks(home, config)
	if l.dialect.SkillsAfterProject {
		first, second = second, first
	}
	return agent.Prompt{
		Blocks: slices.Concat([]agent.Block{l.identity(home)}, first, second, memoryBlocks(in.Memory), personality(home, config),
			scratchpad(in.Memory), engrams, matches),
		Warnings: config.Warnings(),
		Unseen:   "tool definitions, what plug-ins add, or files that Hermes finds as it works",
		Priority: []agent.BlockName{
			agent.Memory, agent.User, agent.Identity, agent.Personality, agent.Project,
			agent.Scratchpad, agent.Engrams, agent.Honcho, agent.Skills, agent.Match,
		},
	}
}

// personality returns the text that Hermes appends to the system prompt of each request, or no block if there is none.
func personality(home store.Home, config *store.Config) []agent.Block {
	const key, variable = "agent.system_prompt", "HERMES_EPHEMERAL_SYSTEM_PROMPT"
	b := agent.Block{Name: agent.Personality, Title: "Personality", Source: config.Source(key)}
	text, from := config.String(key, ""), key+" in config.yaml"
	if set := home.Env().Get(variable); set != "" {
		text, from, b.Source = set, variable, home.EnvPath()
	}
	if text = strings.TrimSpace(text); text == "" {
		return nil
	}
	return []agent.Block{b.Include(text, agent.Because("always", from+", which Hermes adds to each request and does not store"))}
}

const (
	projectHeading = "# Project Context\n\nThe following project context files have been loaded and should be followed:\n\n"
	afterIdentity  = "\n\nYou run on Hermes Agent"
)

// afterProject matches the start of each part that can follow the project's files, whose end has no mark.
var afterProject = lazy.Regexp(`\n\n(═{46}\n|## Skills\n(Before replying|Scan the skills)|Workspace \(snapshot|` +
	`# (\w+ Memory|Supermemory|OpenViking Knowledge Base)\n|Active Hermes profile: |Conversation started: )`)

// SplitPrompt finds the identity and the project's files by the fixed text that Hermes puts around them.
func (Agent) SplitPrompt(stored string) (identity, project string) {
	identity = stored[:max(strings.Index(stored, afterIdentity), 0)]
	_, rest, _ := strings.Cut(stored[len(identity):], projectHeading)
	if end := afterProject().FindStringIndex(rest); end != nil {
		project = rest[:end[0]]
	}
	return identity, project
}

func memoryBlocks(files *memory.Store) []agent.Block {
	var blocks []agent.Block
	for _, s := range Snapshots(files.Home()) {
		b := agent.Block{Name: agent.BlockName(s.Target), Title: s.Target.Name(), Source: files.Path(s.Target), Reason: s.Absent}
		switch {
		case s.Absent.Cause != "":
			b.Faulty = s.Absent.Cause != agent.CauseEmpty && s.Absent.Cause != agent.CauseOff
		case s.Hidden > 0:
			b = b.Include(s.Text, agent.Because(fmt.Sprintf("%d hidden", s.Hidden),
				"Hermes's scan puts a placeholder in the place of "+english.Plural(s.Hidden, "entry", "entries")+"; `cairn memory check` says why"))
			b.Faulty = true
		default:
			b = b.Include(s.Text, agent.Because("always", english.Plural(len(s.Entries), "entry", "entries")+", frozen when a session starts"))
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// scratchpad returns the open items of a Hermes home as a block, or no block if it has no items.
func scratchpad(mem *memory.Store) []agent.Block {
	list, err := mem.Scratchpad()
	b := agent.Block{Name: agent.Scratchpad, Title: "Scratchpad", Source: list.Path, Extra: true}
	switch open := list.Open(); {
	case err != nil:
		b.Reason, b.Faulty = agent.Because("unreadable", err.Error()), true
	case len(list.Items) == 0:
		return nil
	case len(open) == 0:
		b.Reason = agent.Because(agent.CauseEmpty, "every item is ticked")
	default:
		b = b.Include(fmt.Sprintf("## Scratchpad (%d open)\n\n- [ ] %s", len(open), strings.Join(open, "\n- [ ] ")),
			agent.Because("open", english.Plural(len(open), "item", "items")+" to do"))
	}
	return []agent.Block{b}
}
