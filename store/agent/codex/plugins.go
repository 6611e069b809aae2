package codex

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
)

// manifest is what cairn reads of a plug-in's plugin.json.
type manifest struct {
	Name   string
	Skills agent.PathList
}

// readManifest reports whether dir is a plug-in. Codex takes those of Claude Code and Cursor too.
func readManifest(dir string) (m manifest, ok bool) {
	for _, folder := range []string{".codex-plugin", ".claude-plugin", ".cursor-plugin"} {
		if data, err := files.Read(filepath.Join(dir, folder, "plugin.json")); err == nil {
			ok = json.Unmarshal(data, &m) == nil
			m.Name = cmp.Or(m.Name, filepath.Base(dir))
			break
		}
	}
	return m, ok
}

// pluginRoots returns the folders of skills of the plug-ins that are installed and enabled, in order of path.
// The Plugin of each is the folder of that plug-in's active version.
func pluginRoots(home store.Home, c config) (roots []agent.SkillRoot) {
	if !c.feature("plugins", true) {
		return nil
	}
	for id, plugin := range c.Plugins {
		name, marketplace, _ := strings.Cut(id, "@")
		if plugin["enabled"] == false || !filepath.IsLocal(name) || !filepath.IsLocal(marketplace) {
			continue
		}
		dir := activeVersion(home.Path("plugins", "cache", marketplace, name))
		m, ok := readManifest(dir)
		if !ok {
			continue
		}
		folders := slices.DeleteFunc(m.Skills, func(path string) bool {
			return path == "./" || !strings.HasPrefix(path, "./") || !filepath.IsLocal(path)
		})
		if len(folders) == 0 {
			folders = append(folders, "skills")
		}
		for _, folder := range append(folders, ".codex-plugin/migrated-command-skills") {
			root := skillRoot(agent.PluginScope, dir, folder)
			root.Plugin = dir
			roots = append(roots, root)
		}
	}
	slices.SortFunc(roots, func(a, b agent.SkillRoot) int { return comparePaths(a.Dir, b.Dir) })
	return roots
}

// activeVersion returns the folder in dir that is called local, or else the highest version.
func activeVersion(dir string) string {
	versions, _ := os.ReadDir(dir) // a plug-in that is not installed has none
	active := ""
	for _, version := range versions {
		a, b := "v"+active, "v"+version.Name()
		if version.IsDir() && active != "local" && (!isVersion(a) || !isVersion(b) || semver.Compare(a, b) < 0) {
			active = version.Name() // names that are no versions go by the alphabet, as the folder is listed
		}
	}
	return filepath.Join(dir, active)
}

// isVersion is [semver.IsValid] without its shorthands, such as v1.9.
func isVersion(v string) bool { return semver.Canonical(v)+semver.Build(v) == v }

// pluginNames holds, by folder, the name of the plug-in that the folder is in, or "". Skills share most of their folders.
type pluginNames map[string]string

// of returns the name of the plug-in that a skill is in, or "". A folder counts as a plug-in even if it is not
// installed, as when the person links its skills into their own.
func (names pluginNames) of(s agent.Skill) string {
	return names.at(cmp.Or(s.Root.Plugin, filepath.Dir(store.ResolveSymlinks(s.File()))))
}

func (names pluginNames) at(dir string) string {
	if _, known := names[dir]; known || dir == filepath.Dir(dir) {
		return names[dir]
	}
	if m, ok := readManifest(dir); ok {
		names[dir] = m.Name
	} else {
		names[dir] = names.at(filepath.Dir(dir))
	}
	return names[dir]
}
