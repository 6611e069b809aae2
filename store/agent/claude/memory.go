package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/memory"
	"cairn/store/sys/jstext"
)

// Memory describes the instruction files in the order in which they are sent, then MEMORY.md and its
// topic files, the memory of subagents, and then the instruction files that load later or never.
func (Agent) Memory(home store.Home) []memory.Spec {
	l := loadInstructions(home)
	var first, last []memory.Spec
	for _, file := range l.files {
		switch spec := instructionSpec(file); {
		case file.unread:
		case file.loading == memory.AtStart:
			first = append(first, spec)
		default:
			last = append(last, spec)
		}
	}
	if own := home.Path("CLAUDE.md"); !files.Exists(own) {
		managed := slices.IndexFunc(l.files, func(file instruction) bool { return file.scope != scopeManaged })
		first = slices.Insert(first, min(max(managed, 0), len(first)), memory.Spec{Path: own, Format: memory.Markdown(measureInstructions)})
	}
	auto := findAutoMemory(home, l.settings)
	if i := slices.IndexFunc(first, func(s memory.Spec) bool { return s.ReadOnly == nil }); i >= 0 && (auto.dir == "" || auto.off != "") {
		first[i].Default = true // a new entry must not go where it would not be read
	}
	// A file of auto memory that a CLAUDE.md imports is listed once, as auto memory.
	own := append(autoSpecs(auto), subagentSpecs(home)...)
	isOwn := func(s memory.Spec) bool {
		i := slices.IndexFunc(own, func(other memory.Spec) bool { return other.Path == s.Path })
		if i >= 0 && s.Loading == memory.AtStart {
			own[i].Loading, own[i].Reason, own[i].Format = s.Loading, "", s.Format
		}
		return i >= 0
	}
	return slices.Concat(slices.DeleteFunc(first, isOwn), own, slices.DeleteFunc(last, isOwn))
}

func instructionSpec(file instruction) memory.Spec {
	spec := memory.Spec{Path: file.path, Format: memory.Markdown(measureInstructions), Loading: file.loading}
	if file.loading != memory.AtStart {
		spec.Reason = file.reason.Explanation
	}
	if ext := filepath.Ext(file.path); file.scope == scopeManaged {
		spec.ReadOnly = store.Errorf(store.ReadOnly, "%s is managed for every user of this machine", file.path).
			Hintf("ask its administrator, or write in your own CLAUDE.md")
	} else if !isMarkdown(file.path) && ext != ".txt" && ext != "" {
		spec.ReadOnly = store.Errorf(store.Unsupported, "%s is imported, but it is not Markdown", file.path).Hintf("change it in an editor")
	}
	return spec
}

func measureInstructions(data []byte) memory.Reading {
	if len(data) > maxFileBytes {
		return memory.Reading{Meters: []memory.Meter{{Unit: "bytes", Used: len(data), Limit: maxFileBytes}}, Skipped: tooLarge}
	}
	return memory.Reading{}
}

func autoSpecs(auto autoMemory) []memory.Spec {
	if auto.dir == "" {
		return nil
	}
	index := memory.Spec{Target: memory.Notes, Path: auto.index(), Format: memory.Markdown(measureIndex)}
	topic := memory.Spec{Format: memory.Markdown(nil), Loading: memory.OnDemand, Reason: "it is a topic file"}
	if auto.off != "" {
		index.Loading, index.Reason, topic.Loading, topic.Reason = memory.Never, auto.off, memory.Never, auto.off
	}
	specs := []memory.Spec{index}
	for _, name := range auto.topics() {
		topic.Target, topic.Path = memory.Target(memoryFolder+"/"+name), filepath.Join(auto.dir, filepath.FromSlash(name))
		specs = append(specs, topic)
	}
	return specs
}

// subagentFolders returns the folders, the person's and then the project's, in which each subagent may keep a memory.
func subagentFolders(home store.Home) []string {
	dirs := []string{home.Path("agent-memory")}
	if start := startDir(home); start != "" {
		dirs = append(dirs, filepath.Join(start, dotDir, "agent-memory"), filepath.Join(start, dotDir, "agent-memory-local"))
	}
	return slices.CompactFunc(dirs, store.SamePath)
}

// subagentSpecs describes the memory of subagents. It follows no link out of a project.
func subagentSpecs(home store.Home) (specs []memory.Spec) {
	for i, dir := range subagentFolders(home) {
		for _, name := range (autoMemory{dir: dir}).topics() {
			owner, file, _ := strings.Cut(name, "/")
			spec := memory.Spec{Path: filepath.Join(dir, filepath.FromSlash(name)), Format: memory.Markdown(nil), Loading: memory.OnDemand}
			if spec.Reason = "it belongs to the subagent " + owner; file == indexName {
				spec.Format = memory.Markdown(measureIndex)
			}
			if i == 0 || files.Within(startDir(home), store.ResolveSymlinks(spec.Path)) {
				specs = append(specs, spec)
			}
		}
	}
	return specs
}

// MemoryInputs returns the settings, the folder of auto memory, and every place in which instructions are looked for.
func (Agent) MemoryInputs(home store.Home) []string {
	l := loadInstructions(home)
	for _, file := range l.settings {
		l.inputs = append(l.inputs, file.path)
	}
	if l.approved != nil {
		l.inputs = append(l.inputs, stateFile(home))
	}
	if auto := findAutoMemory(home, l.settings); auto.dir != "" {
		l.inputs = append(l.inputs, auto.dir)
	}
	return append(l.inputs, subagentFolders(home)...)
}

// Rules says that Claude Code counts as JavaScript does. It has no identity, checklist or daily log.
func (Agent) Rules(store.Home) memory.Rules {
	return memory.Rules{Unit: memory.Unit{Name: "characters", Len: jstext.Len}}
}
