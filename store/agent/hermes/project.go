package hermes

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/memory"
	"cairn/store/sys/git"
)

// The names under which Hermes looks for each kind of a project's instructions, in order.
var (
	hermesNames = []string{".hermes.md", "HERMES.md"}
	agentsNames = []string{"AGENTS.override.md", "AGENTS.md", "agents.md"}
	claudeNames = []string{"CLAUDE.md", "claude.md"}
)

const (
	cursorFile = ".cursorrules"
	cursorDir  = ".cursor/rules"
)

// ProjectFiles returns every name under which Hermes looks for instructions in a folder.
func (Agent) ProjectFiles() []string {
	return slices.Concat(hermesNames, agentsNames, claudeNames, []string{cursorFile, cursorDir})
}

// project finds the instructions that Hermes loads in one folder.
type project struct {
	loader
	dirs []string // the folder, then each above it as far as the root of its Git repository, if it is in one
}

// projectBlocks returns a block for each file of instructions in the home's project. Hermes loads only the first kind that has text.
func (l loader) projectBlocks(home store.Home, config *store.Config) []agent.Block {
	dir := home.Project
	if fixed := config.String("terminal.cwd", ""); config.String("terminal.backend", "local") != "local" {
		if fixed, _ = files.ExpandHome(fixed); filepath.IsAbs(fixed) { // with a remote terminal, wherever Hermes is started
			dir = fixed
		}
	}
	if dir == "" {
		return nil
	}
	p := project{l, upToGitRoot(store.ResolveSymlinks(dir))}
	var blocks []agent.Block
	var winner string
	for _, kind := range [][]agent.Block{p.hermesFiles(), p.agentsFiles(), p.firstOf(p.dirs[0], claudeNames, "CLAUDE.md"), p.cursorFiles()} {
		for _, b := range kind {
			if b.Text = strings.TrimFunc(b.Text, memory.IsSpace); b.Included && winner != "" {
				b = passOver(b, "Hermes loads one kind of project file, and "+winner+" comes first")
			}
			b.Tokens = store.Tokens(b.Text)
			blocks = append(blocks, b)
		}
		if i := slices.IndexFunc(kind, func(b agent.Block) bool { return b.Included }); i >= 0 {
			winner = cmp.Or(winner, kind[i].Title)
		}
	}
	return blocks
}

// upToGitRoot returns the folders from start up to the root of its repository, or else start alone.
func upToGitRoot(start string) []string {
	dirs, root := []string{start}, cmp.Or(git.Root(start), start)
	for dir := start; dir != root; {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

func passOver(b agent.Block, why string) agent.Block {
	return agent.Block{Name: b.Name, Title: b.Title, Source: b.Source, Reason: agent.Because("unused", why)}
}

// find returns a block for each of names that is in dir, with the file's text, and included if there is any.
func (p project) find(dir string, names ...string) (blocks []agent.Block) {
	var previous os.FileInfo
	for _, name := range names {
		b := agent.Block{Name: agent.Project, Source: filepath.Join(dir, name)}
		info, err := os.Stat(b.Source)
		if err != nil || previous != nil && strings.EqualFold(previous.Name(), name) && os.SameFile(previous, info) { // case is ignored here
			continue
		}
		previous = info
		title, _ := filepath.Rel(p.dirs[0], b.Source) // both are absolute
		b.Title = filepath.ToSlash(title)
		if p.dialect.ConfinesProjectFiles && !within(p.root(dir), b.Source) {
			b.Reason, b.Faulty = agent.Because("refused", "it is a link that leads out of the project, which Hermes does not follow"), true
		} else if text := p.read(&b); text != "" {
			b = b.Include(text, agent.Because("project", "the instructions for work in "+p.dirs[0]))
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// root returns the folder that a link in dir must not leave: the repository, unless that holds the user's whole home.
func (p project) root(dir string) string {
	root := p.dirs[len(p.dirs)-1]
	if home, err := os.UserHomeDir(); err == nil && within(root, home) {
		return dir
	}
	return root
}

// section scans b, and puts its text under a heading.
func (p project) section(b agent.Block, label string) agent.Block {
	b = p.scan(b, label)
	return b.Include("## "+label+"\n\n"+b.Text, b.Reason)
}

// hermesFiles loads the nearest .hermes.md or HERMES.md. Even an empty one ends the search.
func (p project) hermesFiles() (blocks []agent.Block) {
	for _, dir := range p.dirs {
		for _, b := range p.find(dir, hermesNames...) {
			switch {
			case !files.IsRegular(b.Source):
				continue
			case len(blocks) > 0:
				b = passOver(b, "Hermes reads only the nearest, "+blocks[0].Title)
			case b.Included:
				b.Text = withoutFrontMatter(b.Text)
				b = p.cut(p.section(b, filepath.Base(b.Source)), hermesNames[0], b.Source)
			}
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func withoutFrontMatter(text string) string {
	if rest, ok := strings.CutPrefix(text, "---"); ok {
		_, body, _ := strings.Cut(rest, "\n---")
		return cmp.Or(strings.TrimLeft(body, "\n"), text)
	}
	return text
}

// firstOf loads the first of names in dir that has text. If it is cut, the marker calls it cutName, or else by its title.
func (p project) firstOf(dir string, names []string, cutName string) []agent.Block {
	blocks, first := p.find(dir, names...), ""
	for i, b := range blocks {
		if b.Included && first != "" {
			blocks[i] = passOver(b, first+" comes first")
		} else if b.Included {
			blocks[i], first = p.cut(p.section(b, b.Title), cmp.Or(cutName, b.Title), b.Source), b.Title
		}
	}
	return blocks
}

// agentsFiles loads the AGENTS.md of each folder from the repository's root down, or for an older Hermes that of the folder alone.
func (p project) agentsFiles() (blocks []agent.Block) {
	if !p.dialect.ChainsAgentsFiles {
		for _, dir := range slices.Backward(p.dirs[1:]) {
			for _, b := range p.find(dir, agentsNames[1:]...) {
				blocks = append(blocks, passOver(b, "this version of Hermes reads it only when started in its folder"))
			}
		}
		return append(blocks, p.firstOf(p.dirs[0], agentsNames[1:], "AGENTS.md")...)
	}
	titles := map[string]string{} // by text
	for _, dir := range slices.Backward(p.dirs) {
		for _, b := range p.firstOf(dir, agentsNames, "") {
			if b.Included {
				if text := p.read(&b); titles[text] != "" {
					b = passOver(b, "it repeats "+titles[text])
				} else {
					titles[text] = b.Title
				}
			}
			blocks = append(blocks, b)
		}
	}
	if len(titles) < 2 {
		return blocks
	}
	return p.cutTogether(blocks, "", "AGENTS.md (directory chain)", "AGENTS.md")
}

// cursorFiles loads .cursorrules and every rule in .cursor/rules.
func (p project) cursorFiles() []agent.Block {
	blocks := p.find(p.dirs[0], cursorFile)
	rules, _ := os.ReadDir(filepath.Join(p.dirs[0], cursorDir)) // Hermes too passes over a folder that it cannot list
	for _, rule := range rules {
		if filepath.Ext(rule.Name()) == ".mdc" {
			blocks = append(blocks, p.find(p.dirs[0], filepath.Join(cursorDir, rule.Name()))...)
		}
	}
	for i, b := range blocks {
		if b.Included {
			blocks[i] = p.section(b, b.Title)
		}
	}
	return p.cutTogether(blocks, "\n\n", cursorFile, cursorFile)
}

// cutTogether applies the limit to the included blocks, joined and followed by ending. If they are over it, one block takes their place.
func (p project) cutTogether(blocks []agent.Block, ending, name, file string) []agent.Block {
	var texts []string
	var left []agent.Block
	var all agent.Block
	for _, b := range blocks {
		if !b.Included {
			left = append(left, b)
			continue
		}
		if texts = append(texts, b.Text); len(texts) == 1 {
			all = b
		} else {
			all.Title += ", " + b.Title
		}
	}
	all.Text = strings.Join(texts, "\n\n") + ending
	if cut := p.cut(all, name, filepath.Join(p.dirs[0], file)); len(texts) > 0 && cut.Text != all.Text {
		return append([]agent.Block{cut}, left...)
	}
	return blocks
}
