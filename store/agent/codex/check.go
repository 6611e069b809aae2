package codex

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"cairn/store/doctor/checkup"
	"cairn/store/files"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
)

// CheckMemory reports a file that Codex cannot decode.
func (Agent) CheckMemory(r *checkup.Report, file memory.File) {
	r.CheckUTF8(file, "save it as UTF-8 in an editor")
}

// CheckHome checks the settings, the choice of the memories' folder, and that no thread has lost its earlier turns.
func (Agent) CheckHome(r *checkup.Report) {
	c := readConfig(r.Home)
	checkConfig(r, c)
	if used := c.memoriesDir(r.Home); c.feature("memories", false) && !files.IsRegular(filepath.Join(used, summaryFile)) {
		for _, other := range []string{memoriesV1, memoriesV2} {
			if files.IsRegular(r.Home.Path(other, summaryFile)) {
				r.Warn("memory.folder", "Codex reads %s/, which has no summary, and not the summary in %s/", filepath.Base(used), other).
					Hintf(`set version to "v1" for memories/, or "v2" for memories_v2/, under [memories] in config.toml`)
			}
		}
	}
	checkRollouts(r)
}

func checkConfig(r *checkup.Report, c config) {
	const name = "config.toml"
	for _, layer := range c.layers {
		file := configFile
		if layer.project {
			file = "The project's .codex/config.toml"
		} else if layer.path == systemConfig {
			file = systemConfig
		}
		if layer.err != nil {
			r.Fail(name, "%s cannot be used, so Codex will not start: %s", file, layer.fault()).Hintf("correct it in an editor")
		}
	}
	if len(c.ignored) > 0 && !c.untrusted {
		r.Warn(name, "Codex ignores the project's .codex/config.toml until the project is trusted").
			Hintf("start Codex there, and answer that you trust the folder")
	}
	r.Pass(name, "Codex's settings can be read")
}

// fault says what is wrong with the file, and quotes none of it.
func (l configLayer) fault() string {
	if syntax, ok := errors.AsType[*toml.DecodeError](l.err); ok {
		line, _ := syntax.Position()
		return fmt.Sprintf("line %d is not valid TOML, or has a value of the wrong type", line)
	}
	if refused, ok := errors.AsType[settingError](l.err); ok {
		return refused.Error()
	}
	if l.data != nil {
		return "it is not valid TOML"
	}
	return checkup.Cause(l.err)
}

// checkRollouts reads the first line of each rollout, which names the one that it builds on.
func checkRollouts(r *checkup.Report) {
	const name, named = "sessions.rollouts", 3
	ctx := context.Background()
	c, err := readCatalog(ctx, r.Home)
	if err != nil {
		r.Unreadable(name, sessionsDir, err)
		return
	}
	var orphans, unreadable []string
	for _, thread := range slices.Sorted(maps.Keys(c.threads)) {
		if _, missing, err := c.segments(ctx, thread); err != nil {
			unreadable = append(unreadable, thread)
		} else if missing != "" {
			orphans = append(orphans, thread)
		}
	}
	list := func(ids []string) string { return strings.Join(ids[:min(len(ids), named)], ", ") }
	if len(orphans) > 0 {
		r.Warn(name, "%s on a rollout that is gone, so the earlier turns are lost: %s",
			textfmt.Count(len(orphans), "conversation builds", "conversations build"), list(orphans)).
			Hintf("put the missing files back in %s/ from a backup; a fork or a rewind needs the rollout that it came from", sessionsDir)
	}
	if len(unreadable) > 0 {
		r.Warn(name, "%s cannot be read: %s", textfmt.Count(len(unreadable), "conversation", "conversations"), list(unreadable)).
			Hintf("check the permissions of their files in %s/, and that compressed ones are whole", sessionsDir)
	}
	r.Pass(name, "Every conversation has the rollouts that it builds on")
}
