package codex

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sys/git"
)

const (
	configFile   = "config.toml"
	systemConfig = "/etc/codex/config.toml"
)

// The values of a project's trust_level.
const (
	trusted   = "trusted"
	untrusted = "untrusted"
)

// settings is what cairn reads of config.toml.
type settings struct {
	Profile      *string                   `toml:"profile"` // no longer supported, and ignored in a project
	DocMaxBytes  uint32                    `toml:"project_doc_max_bytes"`
	DocFallbacks []string                  `toml:"project_doc_fallback_filenames"`
	RootMarkers  []string                  `toml:"project_root_markers"`
	Developer    string                    `toml:"developer_instructions"`
	Features     map[string]any            `toml:"features"` // most are booleans, and some are tables
	Plugins      map[string]map[string]any `toml:"plugins"`  // by NAME@MARKETPLACE
	Memories     struct {
		Version string `toml:"version"`
		Use     bool   `toml:"use_memories"`
	} `toml:"memories"`
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	} `toml:"projects"`
}

// config is the settings of a session that starts in the home's project.
type config struct {
	settings

	dirs      []string      // from the project's root down to the start folder; empty if there is no project
	untrusted bool          // the person has said that the project is not to be trusted
	layers    []configLayer // the files that count, each overriding those before it
	ignored   []string      // the project's own files that do not count, because it is not trusted
}

// configLayer is one config.toml.
type configLayer struct {
	path    string
	data    []byte
	project bool  // it is in a project's .codex folder
	err     error // why it cannot be used; Codex then refuses to start
}

// readConfig reads the system's settings, the home's, and then those of each trusted folder of the project.
func readConfig(home store.Home) config {
	c := config{settings: settings{DocMaxBytes: 32 << 10, RootMarkers: []string{".git"}}}
	c.Memories.Use = true
	if !home.Sealed {
		c.load(systemConfig, false)
	}
	c.load(home.Path(configFile), false)
	if home.Project == "" {
		return c
	}

	// A project cannot choose its own root, or trust itself.
	start := store.ResolveSymlinks(home.Project)
	c.dirs = dirsDownTo(start, c.RootMarkers)
	repository := repositoryOf(start)
	c.untrusted = c.trustOf(start, repository) == untrusted
	var own []string
	for _, dir := range c.dirs {
		switch path := filepath.Join(dir, dotDir, configFile); {
		case !files.IsRegular(path) || store.SamePath(filepath.Dir(path), home.Dir):
		case c.trustOf(dir, c.dirs[0], repository) == trusted:
			own = append(own, path)
		default:
			c.ignored = append(c.ignored, path)
		}
	}
	for _, path := range own {
		c.load(path, true)
	}
	return c
}

// load lays the file at path, if there is one, over the settings so far.
func (c *config) load(path string, project bool) {
	data, err := files.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if err == nil {
		err = cmp.Or(toml.Unmarshal(data, &c.settings), validateSettings(data, project))
	}
	c.layers = append(c.layers, configLayer{path: path, data: data, project: project, err: err})
}

// settingError describes a setting that is valid TOML, but with which Codex does not start. It quotes no value.
type settingError string

func (e settingError) Error() string { return string(e) }

// validateSettings returns a [settingError] if one file has such a value among the settings that cairn reads.
func validateSettings(data []byte, project bool) error {
	var s settings
	if err := toml.Unmarshal(data, &s); err != nil {
		return err
	}
	if s.Profile != nil && !project {
		return settingError("the key profile is no longer supported; move that profile to NAME.config.toml, and run codex --profile NAME")
	}
	if _, quoted := s.Features["memories"].(string); quoted {
		return settingError("memories under [features] must be true or false, without quotes")
	}
	if !slices.Contains([]string{"", "v1", "v2"}, s.Memories.Version) {
		return settingError(`version under [memories] must be "v1" or "v2"`)
	}
	for _, p := range s.Projects {
		if !slices.Contains([]string{"", trusted, untrusted}, p.Trust) {
			return settingError(`each trust_level must be "trusted" or "untrusted"`)
		}
	}
	return nil
}

// feature reports whether a switch under [features] is on.
func (c *config) feature(name string, fallback bool) bool {
	if on, ok := c.Features[name].(bool); ok {
		return on
	}
	return fallback
}

// trustOf returns the trust level of the first of dirs that has one, or "".
func (c *config) trustOf(dirs ...string) (level string) {
	for _, dir := range dirs {
		level = cmp.Or(level, c.Projects[dir].Trust)
	}
	return level
}

// dirsDownTo returns the folders from the nearest one that holds a marker down to start, or else start alone.
func dirsDownTo(start string, markers []string) []string {
	var dirs []string
	for dir := start; ; dir = filepath.Dir(dir) {
		dirs = slices.Insert(dirs, 0, dir)
		if slices.ContainsFunc(markers, func(marker string) bool { return files.Exists(filepath.Join(dir, marker)) }) {
			return dirs
		}
		if dir == filepath.Dir(dir) {
			return []string{start}
		}
	}
}

// repositoryOf returns the root of the git repository around start, or else start. A linked worktree
// shares the trust of its main one, so it gives that.
func repositoryOf(start string) string {
	root := cmp.Or(git.Root(start), start)
	link, _ := files.Read(filepath.Join(root, ".git")) // a folder, except in a worktree or a submodule
	if gitDir, ok := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: "); ok {
		if worktrees := filepath.Dir(files.Abs(root, gitDir)); filepath.Base(worktrees) == "worktrees" {
			return filepath.Dir(filepath.Dir(worktrees))
		}
	}
	return root
}
