package claude

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/memory"
)

const (
	maxHops      = 4       // of imports
	maxFileBytes = 4 << 20 // a larger file is skipped whole
	maxFolders   = 300     // how many folders below the start folder are searched for files that load later
	tooLarge     = "Claude Code skips a file of more than 4 MiB"
)

// textExtensions are those of the files that Claude Code 2.1.358 imports, as it does one that has none.
var textExtensions = strings.Fields(`md txt text rst adoc asciidoc org tex json yaml yml toml xml csv html htm css scss sass less js jsx
	mjs cjs ts tsx mts cts py pyi pyw rb erb rake go rs java kt kts scala c cc cpp cxx h hpp hxx cs swift sh bash zsh fish ps1 bat cmd env ini
	cfg conf config properties sql graphql gql proto vue svelte astro ejs hbs pug jade php pl pm lua r dart ex exs erl hrl clj cljs cljc edn
	hs lhs elm ml mli f f90 f95 for cmake make makefile gradle sbt lock log diff patch`)

// instruction is one file of instructions, whether or not Claude Code loads it.
type instruction struct {
	sentFile // text is empty unless it is loaded at the start
	loading  memory.Loading
	reason   agent.Reason
	faulty   bool // it is left out, and not by its owner's choice
	unread   bool // cairn must not open it, or cannot
}

// loader follows Claude Code's search for instructions.
type loader struct {
	home     store.Home
	start    string
	settings settings
	excludes []string
	approved *bool           // whether the project may import from outside the start folder; read on first need
	seen     map[string]bool // the real paths of the files that are loaded or empty
	files    []instruction
	inputs   []string // the files and folders that were looked at
}

// route is the way by which the loader reaches a file.
type route struct {
	scope    scope
	rule     bool   // it began at a rule
	linked   bool   // it followed a link out of the start folder, without approval
	hops     int    // the imports that were followed
	importer string // the file that names this one
	never    string // why nothing on this route is loaded, if so
}

// loadInstructions returns a loader whose files are those that are sent, in order, and then those that are not.
func loadInstructions(home store.Home) *loader {
	l := &loader{home: home, start: startDir(home), settings: readSettings(home)}
	for _, file := range l.settings {
		patterns, _ := setting[[]string](settings{file}, "claudeMdExcludes")
		l.excludes = append(l.excludes, patterns...)
	}
	// AGENTS.md stands in for CLAUDE.md only if no folder has one, and then has its place among the rules.
	if !l.search(false) {
		l.search(true)
	}
	l.searchBelow()
	var sent, others []instruction
	for _, file := range l.files {
		if file.loading == memory.AtStart {
			sent = append(sent, file)
		} else if resolved := store.ResolveSymlinks(file.path); !l.seen[resolved] { // no other route has loaded it
			others, l.seen[resolved] = append(others, file), true
		}
	}
	l.files = slices.Concat(sent, others)
	return l
}

// search finds the files anew, and reports whether a CLAUDE.md of the project is loaded.
func (l *loader) search(withAgents bool) (hasClaude bool) {
	l.files, l.inputs, l.seen = nil, nil, map[string]bool{}
	off := l.settings.disabledReason(l.home)
	managed, user := route{scope: scopeManaged, never: off}, route{scope: scopeUser, never: off}
	l.load(filepath.Join(managedDir(l.home), "CLAUDE.md"), managed)
	l.loadRules(filepath.Join(managedDir(l.home), dotDir, "rules"), managed)
	l.load(l.home.Path("CLAUDE.md"), user)
	l.loadRules(l.home.Path("rules"), user)

	worktree, main := gitRoot(l.home), projectRoot(l.home)
	for _, dir := range foldersTo(l.home) {
		shared := route{scope: scopeProject, never: off}
		if worktree != "" && files.Within(main, worktree) && files.Within(main, dir) && !files.Within(worktree, dir) {
			shared.never = "a worktree has its own copy of the repository's files"
		}
		found := []bool{l.load(filepath.Join(dir, "CLAUDE.md"), shared), l.load(filepath.Join(dir, dotDir, "CLAUDE.md"), shared)}
		l.loadRules(filepath.Join(dir, dotDir, "rules"), shared)
		found = append(found, l.load(filepath.Join(dir, "CLAUDE.local.md"), route{scope: scopeLocal, never: off}))
		hasClaude = hasClaude || slices.Contains(found, true)
		if !withAgents && shared.never == "" {
			shared.never = "a CLAUDE.md or CLAUDE.local.md takes its place; to load both, write @AGENTS.md in that file"
		}
		l.load(filepath.Join(dir, "AGENTS.md"), shared)
		l.load(filepath.Join(dir, dotDir, "AGENTS.md"), shared)
		l.load(filepath.Join(dir, "AGENTS.override.md"), route{scope: scopeProject, never: "Claude Code reads no file of that name"})
	}
	return hasClaude
}

// load adds the file at path, if there is one, and what it imports. It reports whether the file is sent.
func (l *loader) load(path string, via route) bool {
	l.inputs = append(l.inputs, path)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	resolved := store.ResolveSymlinks(path)
	if l.seen[resolved] {
		return false
	}
	file := instruction{sentFile: sentFile{path: path, scope: via.scope}, loading: memory.Never}
	var d document
	if file.reason, file.faulty = l.refusal(path, resolved, via); file.reason.Cause != "" {
		// A repository must not gain, through cairn, the user's other files that Claude Code denies it.
		foreign := (file.reason == notApproved || via.linked) && !files.Within(cmp.Or(gitRoot(l.home), l.start), resolved)
		file.unread = foreign || !isMarkdown(resolved)
	} else if info.Size() > maxFileBytes {
		file.reason, file.faulty = agent.Because("too large", tooLarge), true
	} else if data, err := store.ReadFile(path); err != nil {
		file.reason, file.faulty = agent.Because("unreadable", err.Error()), true
	} else if d = parseDocument(data); via.rule && len(d.paths()) > 0 {
		file.loading = memory.OnDemand
		file.reason = agent.Because("later", "it loads once Claude Code reads a file that matches "+strings.Join(d.paths(), ", "))
	} else {
		l.seen[resolved], file.loading, file.text = true, memory.AtStart, d.text
		file.reason = agent.Because("always", scopeLabels[via.scope])
		if via.importer != "" {
			file.reason = agent.Because("imported", "by "+displayPath(l.home, via.importer))
		}
	}
	l.files = append(l.files, file)
	via.hops, via.importer = via.hops+1, path
	for _, name := range d.imports {
		l.loadImport(resolve(l.home, filepath.Dir(resolved), name), via)
	}
	return file.text != ""
}

// refusal says why a file is not even opened, or returns no reason.
func (l *loader) refusal(path, resolved string, via route) (reason agent.Reason, faulty bool) {
	ofProject := via.scope == scopeProject || via.scope == scopeLocal
	leaves := via.hops > 0 && (!files.Within(l.start, path) || !files.Within(l.start, resolved))
	switch {
	case via.never != "":
		return agent.Because("not loaded", via.never), false
	case via.scope != scopeManaged && (l.excluded(path) || l.excluded(resolved)):
		return agent.Because(agent.CauseOff, "claudeMdExcludes in the settings names it"), false
	case via.hops > maxHops:
		return agent.Because("too deep", "Claude Code follows four imports in a row, and this is the fifth"), true
	case ofProject && leaves && !l.isApproved():
		return notApproved, true
	case !isText(path):
		return agent.Because("not text", "Claude Code imports no "+filepath.Ext(path)+" file"), true
	case isPrivate(resolved):
		return agent.Because("private", "Claude Code sends it to the model, but cairn reads no credentials; take out that import"), true
	}
	return agent.Reason{}, false
}

var notApproved = agent.Because("not approved", "it is outside the start folder; start Claude Code there and allow external imports")

func (l *loader) loadImport(path string, via route) {
	if !files.Exists(path) {
		path = strings.TrimRight(path, ".,;:!?)]}") // the end of a sentence
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && isMarkdown(path) { // anything else may be a handle or a package
		l.files = append(l.files, instruction{
			sentFile: sentFile{path: path, scope: via.scope}, loading: memory.Never, faulty: true, unread: true,
			reason: agent.Because("missing", displayPath(l.home, via.importer)+" imports it, but there is no such file"),
		})
	}
	l.load(path, via)
}

// loadRules adds the Markdown files below dir, each under its real path.
func (l *loader) loadRules(dir string, via route) {
	l.inputs, via.rule = append(l.inputs, dir), true
	entries := inDiskOrder(dir)
	if len(entries) == 0 || l.seen[store.ResolveSymlinks(dir)] {
		return
	}
	l.seen[store.ResolveSymlinks(dir)] = true
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		resolved, next := store.ResolveSymlinks(path), via
		if resolved != path && via.scope == scopeProject && via.never == "" && !files.Within(l.start, resolved) && !l.isApproved() {
			next.never, next.linked = "a link leads to it, and "+notApproved.Explanation, true
		}
		if files.IsDir(resolved) {
			l.loadRules(resolved, next)
		} else if strings.HasSuffix(path, ".md") {
			l.load(resolved, next)
		}
	}
}

// inDiskOrder lists a folder without sorting it, as Claude Code does. One that cannot be listed is empty.
func inDiskOrder(dir string) []fs.DirEntry {
	file, err := os.Open(dir + string(filepath.Separator)) // with the separator, a pipe in its place fails and does not block
	if err != nil {
		return nil
	}
	defer file.Close()
	entries, _ := file.ReadDir(-1)
	return entries
}

// searchBelow adds the files in the nearest folders below the start folder, which load only when they are needed.
// It keeps out of hidden folders, dependencies and other repositories.
func (l *loader) searchBelow() {
	queue := []string{l.start}
	for i := 0; i < min(len(queue), maxFolders) && l.start != ""; i++ {
		entries, _ := os.ReadDir(queue[i])
		if i > 0 && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == ".git" }) {
			continue
		}
		for _, entry := range entries {
			switch name := entry.Name(); {
			case entry.IsDir() && name[0] != '.' && name != "node_modules" && name != "vendor":
				queue = append(queue, filepath.Join(queue[i], name))
			case i > 0 && (name == "CLAUDE.md" || name == "CLAUDE.local.md") && !l.excluded(filepath.Join(queue[i], name)):
				l.files = append(l.files, instruction{
					sentFile: sentFile{path: filepath.Join(queue[i], name), scope: scopeProject}, loading: memory.OnDemand,
					reason: agent.Because("later", "it loads once Claude Code reads a file in "+displayPath(l.home, queue[i])),
				})
			}
		}
	}
}

// sends reports whether the file at path is among the instructions, as MEMORY.md is if one of them imports it.
func (l *loader) sends(path string) bool {
	return slices.ContainsFunc(l.files, func(file instruction) bool { return file.path == path && file.loading == memory.AtStart })
}

func (l *loader) excluded(path string) bool {
	return slices.ContainsFunc(l.excludes, func(pattern string) bool {
		matched, _ := doublestar.Match(filepath.ToSlash(pattern), filepath.ToSlash(path)) // a pattern that is not valid matches nothing
		return matched
	})
}

// isApproved decodes the one key that cairn needs from the state file, which also holds the user's account.
func (l *loader) isApproved() bool {
	if l.approved == nil {
		var state struct {
			Projects map[string]struct{ HasClaudeMdExternalIncludesApproved bool }
		}
		_ = readJSON(stateFile(l.home), &state) // what cannot be read approves nothing
		l.approved = new(state.Projects[filepath.ToSlash(projectRoot(l.home))].HasClaudeMdExternalIncludesApproved)
	}
	return *l.approved
}

func stateFile(home store.Home) string {
	if home.Sealed || !needsVariable(home) {
		return filepath.Join(agent.UserDir(home), ".claude.json")
	}
	return home.Path(".claude.json")
}

func isMarkdown(path string) bool { return strings.EqualFold(filepath.Ext(path), ".md") }

func isText(path string) bool {
	ext := filepath.Ext(strings.TrimPrefix(filepath.Base(path), "."))
	return len(ext) <= 1 || slices.Contains(textExtensions, strings.ToLower(ext[1:]))
}

func isPrivate(path string) bool {
	return slices.Contains([]string{".credentials.json", ".claude.json", "auth.json"}, filepath.Base(path))
}
