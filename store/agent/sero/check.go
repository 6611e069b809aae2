package sero

import (
	"cairn/store/doctor/checkup"
	"cairn/store/memory"
)

// CheckMemory checks that Sero reads a memory file as it was meant.
func (Agent) CheckMemory(r *checkup.Report, file memory.File) {
	const name = "memory.format"
	if encoding := checkup.EncodingOf(file.Path); checkup.NotUTF8(encoding) {
		r.Fail(name, "%s is not UTF-8 (it reads as %s), so Sero misreads it", file.Name(), encoding).
			Hintf("save it as UTF-8 in an editor, or make any change with %s", checkup.MemoryCommand("edit", file))
	}
	for _, problem := range file.Problems {
		switch problem.Code {
		case ProblemIgnored:
			r.Warn(name, "A file in %s is not a valid entry, so Sero ignores it", file.Name()).
				Hintf("%s names it, and says why", checkup.MemoryCommand("read", file))
		case ProblemHalfConverted:
			r.Warn(name, "Sero stopped half way through converting MEMORY.md to its entry store").Hintf("start Sero, which finishes the conversion")
		}
	}
}

// CheckHome adds nothing: Sero has no other files that cairn checks.
func (Agent) CheckHome(*checkup.Report) {}
