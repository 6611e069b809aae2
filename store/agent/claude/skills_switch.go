package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/jsondoc"
)

const overridesKey = "skillOverrides"

// The values of a skill's override.
const (
	overrideOn  = "on"
	overrideOff = "off"
	nameOnly    = "name-only"
	userOnly    = "user-invocable-only"
)

// ignoredSettings returns a warning for each settings file that Claude Code ignores, and with it any overrides.
func ignoredSettings(settings settings) (warnings store.Problems) {
	for _, file := range settings {
		if text, err := store.ReadText(file.path); file.err != nil {
			warnings.Addf(agent.BadSkillSettings, "Claude Code ignores %s (%v); correct it",
				files.AbbreviateHome(file.path), cmp.Or(err, checkSettingsText(text.Text), file.err))
		}
	}
	return warnings
}

// checkOverrides says what is wrong with a value of skillOverrides. Claude Code then ignores the whole file.
func checkOverrides(raw json.RawMessage) error {
	var overrides map[string]any
	if raw != nil && json.Unmarshal(raw, &overrides) != nil {
		return invalidSetting(overridesKey + " must be an object")
	}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		if value, _ := overrides[name].(string); !slices.Contains([]string{overrideOn, overrideOff, nameOnly, userOnly}, value) {
			return invalidSetting(fmt.Sprintf("%s.%s must be %q, %q, %q or %q", overridesKey, name, overrideOn, overrideOff, nameOnly, userOnly))
		}
	}
	return nil
}

// overrideOf returns the override of a skill in the last file that has one, or "".
func overrideOf(settings settings, name string) (string, settingsFile) {
	for _, file := range slices.Backward(settings) {
		var overrides map[string]string
		if json.Unmarshal(file.values[overridesKey], &overrides) == nil && overrides[name] != "" {
			return overrides[name], file
		}
	}
	return "", settingsFile{}
}

// SwitchSkill edits skillOverrides in the file that decides the skill, which is the user's own if none does.
// An override goes by name, so a project's skill is turned off in that project's private settings, and in no other project.
func (Agent) SwitchSkill(home store.Home, skill agent.Skill, on bool) ([]agent.SettingsEdit, error) {
	if plugin := skill.Root.Plugin; plugin != "" {
		if on {
			return nil, nil
		}
		return nil, store.Errorf(store.Unsupported, "Claude Code cannot turn off one skill of a plug-in").
			Hintf("`claude plugin disable %s` turns off all of them", store.ShellQuote(plugin))
	}
	settings := readSettings(home)
	value, file := overrideOf(settings, skill.Name)
	switch {
	case on && value == overrideOn, !on && value == overrideOff:
		return nil, nil
	case file.scope == scopeManaged:
		return nil, store.Errorf(store.Blocked, "%s sets %s to %q, and no other file overrides it", file.path, skill.Name, value).
			Hintf("ask your administrator")
	case !on && skill.Root.Scope == agent.ProjectScope && file.scope != scopeLocal:
		file.path = filepath.Join(projectRoot(home), dotDir, "settings.local.json")
	case value == "":
		file.path = home.Path("settings.json")
	}
	// Deleting the entry would uncover that of an earlier file.
	earlier := slices.DeleteFunc(slices.Clone(settings), func(other settingsFile) bool { return other.path == file.path })
	beneath, _ := overrideOf(earlier, skill.Name)
	return []agent.SettingsEdit{{Path: file.path, Apply: func(text string) (string, error) {
		if err := checkSettingsText(text); err != nil {
			return "", err
		}
		switch {
		case !on:
			return jsondoc.Set(text, overrideOff, overridesKey, skill.Name)
		case beneath != "" && beneath != overrideOn:
			return jsondoc.Set(text, overrideOn, overridesKey, skill.Name)
		}
		return jsondoc.Delete(text, overridesKey, skill.Name)
	}}}, nil
}

// checkSettingsText says why Claude Code would ignore a settings file, so that a change to it would do nothing.
func checkSettingsText(text string) error {
	if err := jsondoc.CheckStrict(text); err != nil {
		return err
	}
	var values map[string]json.RawMessage
	_ = json.Unmarshal([]byte(store.Decode([]byte(text)).Text), &values) // it is valid or blank
	return validate(values)
}
