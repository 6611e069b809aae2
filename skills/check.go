package skills

import "cairn/store"

// Check returns the name and the description in the text of a SKILL.md, or the error with which a
// [Writer] would refuse that text wherever it was to go.
func Check(content string) (name, description string, err error) {
	text := store.Decode([]byte(content)).Text
	if name, err = validateManifest(text); err != nil {
		return "", "", err
	}
	if _, err := (Writer{}).guard(skillFile, []byte(content)); err != nil {
		return "", "", err
	}
	return name, parse(text).fields.at("description").text(), nil
}
