package skills

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"cairn/store"
	"cairn/store/files"
)

// The fixed parts of an invocation. Programs find the person's own words by them, so they are exact.
const (
	invokedMarker = `[IMPORTANT: The user has invoked the "%s" skill, indicating they want you to follow its instructions. ` +
		"The full skill content is loaded below.]"
	directoryMarker = "[Skill directory: %s]\nResolve any relative paths in this skill (e.g. `scripts/foo.js`, `templates/config.yaml`) " +
		"against that directory, then run them with the terminal tool using the absolute path."
	setupMarker = "[Skill setup note: Setup needed before using this skill: missing env $%s.%s]"
	filesMarker = "[This skill has supporting files:]\n%s\nLoad any of these with skill_view(name=\"%s\", file_path=\"<path>\"), " +
		"or run scripts directly by absolute path (e.g. `node %s/scripts/foo.js`)."
	typedMarker = "The user has provided the following instruction alongside the skill invocation: "
)

// Invocation is what a slash command becomes.
type Invocation struct {
	Name    string `json:"name"`    // of the skill
	Message string `json:"message"` // the user's turn, as the agent receives it
}

// Invoke expands typed, such as "/plan the move", into the message that the agent would receive. It
// runs no inline shell and counts no use. The errors are BadArguments if nothing was typed, and
// those of [Catalog.Find] and [Skill.Loadable].
func (c *Catalog) Invoke(home store.Home, typed string) (Invocation, error) {
	if OwnRules(home) {
		return Invocation{}, store.Errorf(store.Unsupported, "cairn cannot reproduce the message that %s makes of a command", home.Agent.Name()).
			Hintf("'cairn skills view' prints the skill's instructions")
	}
	typed = strings.TrimSpace(typed)
	end := strings.IndexFunc(typed+" ", unicode.IsSpace)
	s, err := c.findByCommand(strings.TrimPrefix(typed[:end], "/"))
	if err != nil {
		return Invocation{}, err
	}
	doc, err := s.Open()
	if err != nil {
		return Invocation{}, err
	}
	config, content := home.Config(), strings.TrimSpace(doc.Content)
	if config.Bool("skills.template_vars", true) {
		content = strings.ReplaceAll(content, "${HERMES_SKILL_DIR}", s.Dir())
	}
	parts := []string{
		fmt.Sprintf(invokedMarker, s.Name), content, fmt.Sprintf(directoryMarker, s.Dir()),
		settingsNote(home, config, parse(doc.Content).fields), s.setupNote(), doc.filesNote(),
	}
	if text := strings.TrimSpace(typed[end:]); text != "" {
		parts = append(parts, typedMarker+text)
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return Invocation{Name: s.Name, Message: strings.Join(parts, "\n\n")}, nil
}

// Prompt returns a message that asks any model to follow a skill, with an instruction if there is one.
func (c *Catalog) Prompt(s Skill, instruction string) (Invocation, error) {
	if !OwnRules(c.home) {
		return c.Invoke(c.home, cmp.Or(string(s.Slash), s.Path)+" "+instruction)
	}
	doc, err := s.Open()
	body := strings.TrimSpace(doc.Body)
	message := fmt.Sprintf("Follow the skill %q, whose files are in %s.\n\n%s\n\n%s", s.Name, s.Dir(), body, instruction)
	return Invocation{Name: s.Name, Message: strings.TrimSpace(message)}, err
}

// findByCommand returns the skill that has a command or, since some have none, that has it as its name.
func (c *Catalog) findByCommand(command string) (Skill, error) {
	if command == "" {
		return Skill{}, store.Errorf(store.BadArguments, "no skill is named").Hintf(`give its command and any text, as in "/plan the move"`)
	}
	slash := Optional("/" + strings.ToLower(strings.ReplaceAll(command, "_", "-")))
	if i := slices.IndexFunc(c.skills, func(s Skill) bool { return s.Slash == slash }); i >= 0 {
		return c.skills[i], nil
	}
	s, err := c.Find(command)
	return s, cmp.Or(err, s.Loadable())
}

// settingsNote gives the values of the keys that a skill declares in metadata.hermes.config.
func settingsNote(home store.Home, config *store.Config, fields value) string {
	var lines strings.Builder
	seen := map[string]bool{"": true}
	for _, item := range fields.at("metadata", "hermes", "config").members() {
		key := item.at("key").text()
		if seen[key] || item.at("description").text() == "" {
			continue
		}
		seen[key] = true
		setting := cmp.Or(strings.TrimSpace(config.String("skills.config."+key, "")), item.at("default").text(), "(not set)")
		setting, _ = files.ExpandHome(setting)
		fmt.Fprintf(&lines, "  %s = %s\n", key, setting)
	}
	if lines.Len() == 0 {
		return ""
	}
	dir := home.Dir
	if user, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir, user+string(filepath.Separator)) {
		dir = "~" + dir[len(user):]
	}
	return fmt.Sprintf("[Skill config (from %s/config.yaml):\n%s]", dir, lines.String())
}

func (s Skill) setupNote() string {
	if len(s.MissingEnv) == 0 {
		return ""
	}
	help := ""
	if i := slices.IndexFunc(s.Variables, func(v Variable) bool { return v.Help != "" }); i >= 0 {
		help = " " + s.Variables[i].Help
	}
	return fmt.Sprintf(setupMarker, strings.Join(s.MissingEnv, ", env $"), help)
}

func (d Document) filesNote() string {
	var lines strings.Builder
	for _, name := range listedFiles(d.Files) {
		fmt.Fprintf(&lines, "- %s  ->  %s\n", name, filepath.Join(d.Dir(), name))
	}
	if lines.Len() == 0 {
		return ""
	}
	name := path.Dir(d.Path)
	if d.tier != homeTier {
		name = d.folder()
	}
	return fmt.Sprintf(filesMarker, lines.String(), name, d.Dir())
}

// listedFiles picks the files that an invocation lists: those of the usual kinds in each
// supporting folder or, if there are none, all that those folders hold.
func listedFiles(files []Entry) []string {
	var names []string
	pick := func(folder string, deep bool, endings ...string) {
		for _, ending := range endings {
			for _, file := range files {
				rest, inside := strings.CutPrefix(file.Path, folder+"/")
				if inside && strings.HasSuffix(rest, ending) && (deep || !strings.Contains(rest, "/")) {
					names = append(names, file.Path)
				}
			}
		}
	}
	pick("references", false, ".md")
	pick("templates", true, ".md", ".py", ".yaml", ".yml", ".json", ".tex", ".sh")
	pick("assets", true, "")
	pick("scripts", false, ".py", ".sh", ".bash", ".js", ".ts", ".rb")
	if len(names) == 0 {
		for _, folder := range []string{"references", "templates", "scripts"} {
			pick(folder, true, "")
		}
	}
	return names
}
