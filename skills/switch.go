package skills

import (
	"context"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
)

// switchByRules turns skills on or off in the settings of an agent with its own rules, as one change that [Writer.Undo] takes back.
func switchByRules(ctx context.Context, home store.Home, chosen []Skill, on bool) error {
	var edits []agent.SettingsEdit
	var names []string
	for _, s := range chosen {
		if s.loaded.Name == "" { // the agent never sees it
			return store.Errorf(store.Unsupported, "%s is not loaded (%s), so no setting applies to it", s.Name, s.Hidden).
				Hintf("mend or remove %s", s.Place())
		}
		own, err := home.Agent.(agent.SkillLoader).SwitchSkill(home, *s.loaded, on)
		if err != nil {
			return err
		}
		edits, names = append(edits, own...), append(names, s.Name)
	}
	summary, reverse := "Disabled "+strings.Join(names, ", "), "Enabled "+strings.Join(names, ", ")
	if on {
		summary, reverse = reverse, summary
	}
	return Writer{Home: home}.update(ctx, Skill{}, func(tx *store.Tx) error {
		tx.Summary, tx.HoldsKeys = summary, true
		history, err := tx.History(ctx)
		if err != nil {
			return err
		}
		for _, edit := range edits {
			if err := stageSetting(tx, edit); err != nil {
				return err
			}
		}
		// Taking back the last switch gives the files the very bytes that they had, or removes one that it created.
		if n := len(history.Undo); n > 0 && history.Undo[n-1].Summary == reverse {
			return restoreIfSettled(tx, history.Undo[n-1], edits)
		}
		return nil
	})
}

func stageSetting(tx *store.Tx, edit agent.SettingsEdit) error {
	name := tx.Home().File(edit.Path)
	data, err := tx.Read(name)
	if err != nil {
		return err
	}
	if encoding := store.Decode(data).Encoding; encoding != store.UTF8 && encoding != store.UTF8BOM {
		return store.Errorf(store.Damaged, "%s was not changed: it is in %s", edit.Path, encoding).Hintf("save it as UTF-8, and try again")
	}
	text, err := edit.Apply(string(data))
	if err != nil {
		return store.Errorf(store.Damaged, "%s was not changed: %w", edit.Path, err).Hintf("correct the file, and try again")
	}
	if text == string(data) {
		return nil
	}
	return tx.Write(name, []byte(text))
}

// restoreIfSettled stages what a file held before last, if it has not changed since and none of edits would change that text.
func restoreIfSettled(tx *store.Tx, last store.Record, edits []agent.SettingsEdit) error {
	if len(last.Files) != 1 {
		return nil
	}
	change := last.Files[0]
	now, _ := store.ReadFile(tx.Home().Path(change.Path)) // a missing file matches only a record of its removal
	before, ok := change.Revert(now)
	unsettled := func(edit agent.SettingsEdit) bool {
		text, err := edit.Apply(string(before))
		return err != nil || text != string(before) || tx.Home().File(edit.Path) != change.Path
	}
	if !ok || len(edits) == 0 || slices.ContainsFunc(edits, unsettled) {
		return nil
	}
	return tx.Write(change.Path, before)
}

// isSwitch reports whether a record of the skills' journal changed the agent's settings, and no file of a skill.
func isSwitch(record store.Record) bool { return len(record.Files) > 0 && record.Files[0].Patch != nil }

// revertSwitch stages the opposite of such a record. The journal holds no copy of the file, so even a forced undo needs it unchanged.
func revertSwitch(tx *store.Tx, record store.Record, force bool) error {
	tx.HoldsKeys = true
	for _, change := range record.Files {
		now, err := tx.Read(change.Path)
		if err != nil {
			return err
		}
		before, ok := change.Revert(now)
		if !ok && force {
			tx.Summary += " (passed over: the settings have changed since)"
			return nil
		} else if !ok {
			return store.Errorf(store.Conflict, "%q cannot be taken back: %s has changed since", record.Summary, tx.Home().Path(change.Path)).
				Hintf("use 'cairn skills enable' or 'disable'; --force passes over this change, to reach earlier ones")
		}
		if err := tx.Restore(change.Path, before, change.Mode); err != nil {
			return err
		}
	}
	return nil
}

// switchWarning says why a skill that was switched is still not as asked, or what else the switch reached.
func (c *Catalog) switchWarning(s Skill, on bool) string {
	switch {
	case on && s.Hidden != "":
		return s.Name + " is still not listed (" + string(s.Hidden) + ")"
	case !on && s.Hidden == "":
		return s.Name + " is still listed"
	case !on && s.loaded.ByName && s.loaded.Namesakes:
		return "the setting turns off every skill called " + s.Name
	case !on && slices.ContainsFunc(c.skills, func(other Skill) bool { return other.Name == s.Name && other.Hidden == "" }):
		return "another skill called " + s.Name + " is still listed"
	}
	return ""
}
