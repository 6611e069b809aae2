package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
)

const installedPlugins = "plugins/installed_plugins.json"

// pluginInstall is one installed copy of a plug-in.
type pluginInstall struct {
	InstallPath       string
	ProjectPath       string // "" if it is installed for every project
	EntryDeclarations pluginManifest
}

// pluginManifest names a plug-in's further folders, in its plugin.json or in its marketplace's entry.
type pluginManifest struct {
	Name             string
	Skills, Commands agent.PathList
}

// pluginRoots returns the folders of commands and then of skills of the plug-ins that are installed and enabled.
func pluginRoots(home store.Home) []agent.SkillRoot {
	var installed struct{ Plugins map[string][]pluginInstall }
	_ = readJSON(home.Path(installedPlugins), &installed) // Claude Code loads none from a damaged record either
	var commands, skills []agent.SkillRoot
	for _, id := range enabledPlugins(readSettings(home)) {
		copies := installed.Plugins[id]
		if len(copies) == 0 {
			continue
		}
		own := slices.IndexFunc(copies, func(c pluginInstall) bool { return c.ProjectPath == startDir(home) })
		install := copies[max(own, 0)]
		if !filepath.IsAbs(install.InstallPath) {
			continue
		}
		var manifest pluginManifest
		_ = readJSON(filepath.Join(install.InstallPath, ".claude-plugin", "plugin.json"), &manifest) // it is optional
		name, _, _ := strings.Cut(id, "@")
		roots := func(root agent.SkillRoot, dirs []string) (all []agent.SkillRoot) {
			root.Scope, root.Plugin = agent.PluginScope, cmp.Or(manifest.Name, name)
			for _, dir := range dirs {
				if root.Dir = filepath.Join(install.InstallPath, dir); filepath.IsLocal(dir) && files.IsDir(root.Dir) {
					all = append(all, root)
				}
			}
			return all
		}
		entry := install.EntryDeclarations
		if entry.Skills == nil { // an entry that names its skills picks them from a folder that it shares with others
			entry.Skills = agent.PathList{"skills"}
		}
		commands = append(
			commands,
			roots(agent.SkillRoot{Files: true}, slices.Concat(agent.PathList{"commands"}, entry.Commands, manifest.Commands))...)
		skills = append(skills, roots(agent.SkillRoot{Depth: 1}, slices.Concat(entry.Skills, manifest.Skills))...)
	}
	return append(commands, skills...)
}

// enabledPlugins returns the ids that the settings turn on, in the order in which they first name them.
func enabledPlugins(settings settings) []string {
	var written []byte
	enabled := map[string]any{}
	for _, file := range settings {
		written = append(written, file.values["enabledPlugins"]...)
		_ = json.Unmarshal(file.values["enabledPlugins"], &enabled) // a file may have none
	}
	maps.DeleteFunc(enabled, func(_ string, on any) bool { return on == false || on == nil })
	place := func(id string) int { return bytes.Index(written, []byte(strconv.Quote(id))) }
	return slices.SortedFunc(maps.Keys(enabled), func(a, b string) int { return cmp.Compare(place(a), place(b)) })
}
