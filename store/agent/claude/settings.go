package claude

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"cairn/store"
)

const settingsName = "settings.json"

// scope says whose a settings file or an instruction file is. The values are those that transcripts record.
type scope string

const (
	scopeManaged scope = "Managed"
	scopeUser    scope = "User"
	scopeProject scope = "Project"
	scopeLocal   scope = "Local"
	scopeAuto    scope = "AutoMem"
)

// managedDir returns the folder of the files that an administrator sets for every user. A sample home has its own.
func managedDir(home store.Home) string {
	switch {
	case home.Sealed:
		return home.Path("managed")
	case runtime.GOOS == "darwin":
		return "/Library/Application Support/ClaudeCode"
	case runtime.GOOS == "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

// settingsFile is one file of settings. One that is missing or cannot be read has no values.
type settingsFile struct {
	path   string // absolute
	scope  scope
	values map[string]json.RawMessage
	err    error // why it cannot be read
}

// settings lists the files that apply to a project, whether or not they exist. A later one wins.
type settings []settingsFile

func readSettings(home store.Home) settings {
	s := settings{{path: home.Path(settingsName), scope: scopeUser}}
	if start := startDir(home); start != "" {
		dir := filepath.Join(start, dotDir)
		if !store.SamePath(dir, home.Dir) {
			s = append(s, settingsFile{path: filepath.Join(dir, settingsName), scope: scopeProject})
		}
		s = append(s, settingsFile{path: filepath.Join(dir, "settings.local.json"), scope: scopeLocal})
		if root := projectRoot(home); root != start {
			s = append(s, settingsFile{path: filepath.Join(root, dotDir, "settings.local.json"), scope: scopeLocal})
		}
	}
	s = append(s, settingsFile{path: filepath.Join(managedDir(home), "managed-settings.json"), scope: scopeManaged})
	for i := range s {
		file := &s[i]
		if file.err = readJSON(file.path, &file.values); file.err == nil {
			file.err = validate(file.values)
		}
		if file.err != nil {
			file.values = nil
		}
	}
	return s
}

// invalidSetting is a value for which Claude Code ignores the whole file.
type invalidSetting string

func (e invalidSetting) Error() string { return string(e) }

// validate checks the settings that cairn reads. Claude Code checks the others too.
func validate(values map[string]json.RawMessage) error {
	is := func(key string, v any) bool {
		return values[key] == nil || string(values[key]) != "null" && json.Unmarshal(values[key], v) == nil
	}
	days := float64(defaultRetention)
	switch {
	case !is(retentionSetting, &days) || days < 1 || days != math.Trunc(days):
		return invalidSetting(retentionSetting + " must be a whole number above 0")
	case !is("claudeMdExcludes", new([]string)):
		return invalidSetting("claudeMdExcludes must be a list of patterns")
	case !is("autoMemoryEnabled", new(bool)):
		return invalidSetting("autoMemoryEnabled must be true or false")
	}
	return checkOverrides(values[overridesKey])
}

// variable reads a variable of Claude Code's environment, to which the settings add.
func (s settings) variable(home store.Home, name string) (value string) {
	if !home.Sealed {
		value = os.Getenv(name)
	}
	for _, file := range s {
		if env, _ := setting[map[string]any](settings{file}, "env"); env[name] != nil {
			value = fmt.Sprint(env[name])
		}
	}
	return strings.TrimSpace(value)
}

// flag reads such a variable, and reports whether it says yes or no.
func (s settings) flag(home store.Home, name string) (on, set bool) {
	value := strings.ToLower(s.variable(home, name))
	on = slices.Contains([]string{"1", "true", "yes", "on"}, value)
	return on, on || slices.Contains([]string{"0", "false", "no", "off"}, value)
}

// disabledReason says why no instructions or memory are loaded at all, or returns "".
func (s settings) disabledReason(home store.Home) string {
	const variable = "CLAUDE_CODE_DISABLE_CLAUDE_MDS"
	if on, _ := s.flag(home, variable); on {
		return variable + " is set"
	}
	return ""
}

// readJSON decodes the file at path into v. A file that is missing or blank leaves v as it is.
func readJSON(path string, v any) error {
	data, err := store.ReadFile(path)
	switch text := store.Decode(data).Text; {
	case errors.Is(err, fs.ErrNotExist), err == nil && strings.TrimSpace(text) == "":
		return nil
	case err != nil:
		return err
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}): // Claude Code does read the little-endian kind, which PowerShell writes
		return invalidSetting("the encoding must be UTF-8, not big-endian UTF-16")
	default:
		return json.Unmarshal([]byte(text), v)
	}
}

// setting returns the value of key in the last file that has one of the right type, and that file's path, which is "" if none has.
func setting[T any](s settings, key string) (value T, path string) {
	for _, file := range slices.Backward(s) {
		var found *T
		if json.Unmarshal(file.values[key], &found) == nil && found != nil {
			return *found, file.path
		}
	}
	return value, ""
}
