package sero

import (
	"io/fs"
	"os"
	"path"
	"strings"

	"cairn/store"
	"cairn/store/agent/sero/internal/serofile"
	"cairn/store/doctor/checkup"
	"cairn/store/files"
	"cairn/store/memory"
)

// CheckMemory checks that Sero reads a memory file as it was meant.
func (Agent) CheckMemory(r *checkup.Report, file memory.File) {
	const name = "memory.format"
	r.CheckUTF8(file, "save it as UTF-8 in an editor, or make any change with "+checkup.MemoryCommand("edit", file))
	for _, problem := range file.Problems {
		switch problem.Code {
		case ProblemIgnored:
			r.Warn(name, "A file in %s is not a valid entry, so Sero ignores it", file.Name()).
				Hintf("%s names it, and says why", checkup.MemoryCommand("read", file))
		case ProblemHalfConverted:
			r.Warn(name, "Sero stopped half way through converting MEMORY.md to its entry store").Hintf(finishConversion)
		}
	}
}

// CheckHome reports what is kept where Sero does not look for it.
func (Agent) CheckHome(r *checkup.Report) {
	checkStraySkills(r)
	if old, _ := store.ReadText(r.Home.Path(serofile.ScratchpadPath)); strings.Contains(old.Text, "- [ ] ") &&
		serofile.Detect(os.DirFS(r.Home.Dir)) != serofile.Classic {
		r.Warn("memory.scratchpad", "%s has open items, but Sero has not read it since it moved to its entry store", serofile.ScratchpadPath).
			Hintf("add those that still matter with `cairn scratchpad add`, then delete the file")
	}
}

// checkStraySkills names each skill in skills/, where earlier versions of cairn put them.
func checkStraySkills(r *checkup.Report) {
	if store.SamePath(r.Home.Path("skills"), r.Home.Path(skillsDir)) {
		return
	}
	// Most homes have no such folder, so an error is no finding.
	_ = fs.WalkDir(os.DirFS(r.Home.Dir), "skills", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case files.Exists(r.Home.Path(file, "SKILL.md")):
			r.Warn("skills.folder", "Sero does not load the skill in %s: its skills are in %s", file, skillsDir).
				Hintf("move that folder to %s in the home, or delete it", path.Join(skillsDir, entry.Name()))
			if entry.IsDir() {
				return fs.SkipDir
			}
		}
		return nil
	})
}
