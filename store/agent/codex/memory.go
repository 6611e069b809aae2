package codex

import (
	"cmp"
	"path/filepath"
	"slices"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/memory"
)

// Memory describes the memory summary and the instruction files in the order sent, then the files that Codex reads
// only when it wants to, or never. A new entry goes to the global instructions, which are never cut or regenerated.
func (Agent) Memory(home store.Home) (specs []memory.Spec) {
	c := readConfig(home)
	summary := c.summary(home)
	for _, f := range slices.Concat([]loadedFile{summary}, globalFiles(home), c.projectFiles()) {
		listed := slices.ContainsFunc(specs, func(s memory.Spec) bool { return s.Path == f.path }) // the project may be the home
		if listed || f.missing() && !f.creatable {
			continue
		}
		spec := memory.Spec{Path: f.path, Format: memory.Markdown(f.measure), Default: f.isDefault, Generated: f.path == summary.path}
		if spec.Generated {
			spec.Target = memory.Notes
		}
		if f.skipped.Cause != "" {
			spec.Loading, spec.Reason = memory.Never, f.skipped.Explanation
		}
		specs = append(specs, spec)
	}
	specs = append(specs, generatedSpecs(summary)...)
	order := []memory.Loading{memory.AtStart, memory.OnDemand, memory.Never}
	slices.SortStableFunc(specs, func(a, b memory.Spec) int {
		return cmp.Compare(slices.Index(order, a.Loading), slices.Index(order, b.Loading))
	})
	return specs
}

// The places beside the summary that it leads the model to.
const (
	notesDir     = "extensions/ad_hoc/notes"
	summariesDir = "rollout_summaries"
	handbookFile = "MEMORY.md"
)

// generatedSpecs describes the files behind the summary. Codex rewrites all but the notes, from which it rewrites the rest.
func generatedSpecs(summary loadedFile) (specs []memory.Spec) {
	dir := filepath.Dir(summary.path)
	for _, pattern := range []string{handbookFile, notesDir + "/*.md", "skills/*/SKILL.md", summariesDir + "/*.md"} {
		for _, name := range slices.Backward(files.Glob(dir, pattern)) {
			spec := memory.Spec{
				Path: filepath.Join(dir, name), Format: memory.Markdown(nil), Generated: true,
				Loading: memory.OnDemand, Reason: "Codex opens it when its memory summary points there",
			}
			if pattern == notesDir+"/*.md" {
				spec.Generated, spec.Reason = false, "Codex works it into its memory summary in the background"
			}
			if summary.skipped.Cause != "" {
				spec.Loading, spec.Reason = memory.Never, summary.skipped.Explanation
			}
			specs = append(specs, spec)
		}
	}
	return specs
}

// Rules says that Codex counts in bytes. It has no identity, checklist or daily logs.
func (Agent) Rules(store.Home) memory.Rules {
	return memory.Rules{Unit: memory.Unit{Name: unit, Len: func(text string) int { return len(text) }}}
}

const unit = "bytes"

// MemoryInputs returns the settings, the folders of generated files, and each instruction file that would count if it existed.
func (Agent) MemoryInputs(home store.Home) []string {
	c := readConfig(home)
	dir := c.memoriesDir(home)
	paths := []string{
		home.Path(configFile), home.Path(overrideFile), home.Path(memoriesV1), home.Path(memoriesV2),
		filepath.Join(dir, notesDir), filepath.Join(dir, summariesDir),
	}
	for _, dir := range c.dirs {
		for _, name := range append(c.instructionNames(), filepath.Join(dotDir, configFile)) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}
