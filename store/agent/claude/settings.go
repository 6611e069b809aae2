package claude

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"cairn/store"
)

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
	s := settings{{path: home.Path("settings.json"), scope: scopeUser}}
	if start := startDir(home); start != "" {
		dir := filepath.Join(start, ".claude")
		if !store.SamePath(dir, home.Dir) {
			s = append(s, settingsFile{path: filepath.Join(dir, "settings.json"), scope: scopeProject})
		}
		s = append(s, settingsFile{path: filepath.Join(dir, "settings.local.json"), scope: scopeLocal})
	}
	s = append(s, settingsFile{path: filepath.Join(managedDir(home), "managed-settings.json"), scope: scopeManaged})
	for i := range s {
		s[i].err = readJSON(s[i].path, &s[i].values)
	}
	return s
}

// readJSON decodes the file at path into v. A file that is missing or blank leaves v as it is.
func readJSON(path string, v any) error {
	file, err := store.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(file.Text) == "" {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal([]byte(file.Text), v)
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
