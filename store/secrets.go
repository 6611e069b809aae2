package store

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store/files"
	"cairn/store/guard"
	"cairn/store/sys/lazy"
	"cairn/store/yamldoc"
)

// credentialFiles are the patterns of the files in which an agent keeps credentials, from its home.
var credentialFiles = []string{
	".env", "config.yaml", "cairn/config.yaml", "auth.json", "auth/*.json", "honcho.json", "mem0.json", "supermemory.json",
	"hindsight/config.json", ".anthropic_oauth.json", "google_token.json", "google_client_secret.json", "webhook_subscriptions.json",
	"mcp-tokens/*.json", "agent/auth.json", "agent/.env",
}

// setting matches a name and its value in YAML, JSON or a .env file, however broken the rest is.
var setting = lazy.Regexp(`([A-Za-z_][\w.-]*)["']?[ \t]*[:=][ \t]*(?:"((?:\\.|[^"\\\n])*)"|'([^'\n]*)'|["']?([^\s{\["'][^\s]*))`)

// prose matches a comment in which a sentence follows the first colon, as in "Passwords: set one here".
var prose = lazy.Regexp(`^[^:=]*: [A-Za-z]+ [A-Za-z][^:=]*$`)

// Secrets returns what finds and masks the home's secrets. It knows the credentials in the
// environment and in the files of the home, its root and its skills, even in one that does not parse.
// It reads those files, so take it once for a job.
func (h Home) Secrets() *guard.Secrets {
	s := new(guard.Secrets)
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		s.Learn(name, value)
	}
	paths := []string{filepath.Join(cmp.Or(os.Getenv("HERMES_MANAGED_DIR"), "/etc/hermes"), "config.yaml")}
	if user, err := os.UserHomeDir(); err == nil && !h.Sealed {
		paths = append(paths, filepath.Join(user, ".honcho", "config.json"))
	}
	for _, dir := range slices.Compact([]string{h.Dir, h.Root()}) {
		if h.Layout().Guest { // such an agent's credentials are never read
			break
		}
		for _, pattern := range credentialFiles {
			for _, name := range files.Glob(dir, pattern) {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	paths = append(paths, skillDotenvs(h.SkillPath(), maxSkillDepth)...)
	env := h.Env()
	for _, path := range paths {
		if text, err := ReadText(path); err == nil {
			env.LearnSecrets(s, text.Text, filepath.Base(path) == ".env")
		}
	}
	return s
}

// maxSkillDepth bounds how many folders deep a skill is looked for, since links may form a loop.
const maxSkillDepth = 4

// skillDotenvs returns where the skills at or below dir would keep variables of their own.
func skillDotenvs(dir string, depth int) (paths []string) {
	if _, err := os.Lstat(filepath.Join(dir, "SKILL.md")); err == nil {
		return []string{filepath.Join(dir, ".env"), filepath.Join(dir, "scripts", ".env")}
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed is not handed out either
	for _, entry := range entries {
		if depth > 0 && entry.Type()&(fs.ModeDir|fs.ModeSymlink) != 0 && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, skillDotenvs(filepath.Join(dir, entry.Name()), depth-1)...)
		}
	}
	return paths
}

// LearnSecrets teaches s the credentials in the text of a .env file, or of settings in any form.
func (e Env) LearnSecrets(s *guard.Secrets, text string, dotenv bool) {
	secretCollector{s, &Config{env: e}}.file(text, dotenv)
}

// A secretCollector teaches secrets the credentials in files of settings.
type secretCollector struct {
	secrets *guard.Secrets
	config  *Config // expands ${VARIABLE}
}

func (l secretCollector) file(text string, dotenv bool) {
	if dotenv {
		for name, value := range parseEnv(text).file {
			l.secrets.LearnPassed(name, value)
		}
		l.lines(text) // a key that is commented out or set twice may still work
		return
	}
	var document any
	root, err := yamldoc.Parse(text)
	if json.Unmarshal([]byte(text), &document) == nil { // not all JSON is YAML
		root = new(yaml.Node)
		err = root.Encode(document)
	}
	if err != nil || root == nil || root.Kind == yaml.ScalarNode {
		l.lines(text)
		return
	}
	l.node("", root, false)
	for line := range strings.Lines(text) {
		if _, comment, ok := strings.Cut(" "+line, " #"); ok && !prose().MatchString(comment) {
			l.lines(comment)
		}
	}
}

// lines learns from text without parsing it.
func (l secretCollector) lines(text string) {
	for _, m := range setting().FindAllStringSubmatch(text, -1) {
		l.secrets.Learn(m[1], doubleEscapes.Replace(m[2])+m[3]+m[4])
		l.secrets.Learn(m[1], strings.TrimRight(m[4], ",}]"))
		l.secrets.Learn("", m[0])
	}
}

// node learns from the value of the setting called name. passed says that it is handed to another program.
func (l secretCollector) node(name string, node *yaml.Node, passed bool) {
	passed = passed || slices.Contains([]string{"env", "environment", "args"}, name) || strings.HasSuffix(name, "headers")
	if value := yamldoc.Resolve(node); value.Kind == yaml.ScalarNode {
		if passed {
			l.secrets.LearnPassed(name, l.config.expand(value.Value))
		} else {
			l.secrets.Learn(name, l.config.expand(value.Value))
		}
	}
	for i, item := range node.Content {
		switch {
		case node.Kind == yaml.MappingNode && i%2 == 0:
		case i > 0 && (node.Kind == yaml.MappingNode || strings.HasPrefix(node.Content[i-1].Value, "--")):
			l.node(node.Content[i-1].Value, item, passed)
		default:
			l.node(name, item, passed)
		}
	}
}
