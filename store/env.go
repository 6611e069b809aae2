package store

import (
	"maps"
	"os"
	"slices"
	"strings"

	"cairn/store/sys/lazy"
)

// assignment matches one KEY=value of a .env file. A quoted value may run over several lines.
var assignment = lazy.Regexp(`(?m)^[ \t]*(?:export[ \t]+)?([A-Za-z_][A-Za-z0-9_]*)[ \t]*=` +
	`(?:[ \t]*"((?:\\.|[^"\\])*)"|[ \t]*'((?:\\'|[^'])*)'|(.*))`)

var (
	trailingComment = lazy.Regexp(`\s#.*`)
	envReference    = lazy.Regexp(`\$\{([^}:]*)(?::-([^}]*))?\}`)
	doubleEscapes   = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r", `\"`, `"`, `\\`, `\`)
	singleEscapes   = strings.NewReplacer(`\'`, `'`, `\\`, `\`)
)

// maxExpanded bounds what the ${VARIABLE} references of one .env file, or of one setting, may stand
// for. Without it, forty lines that each double the one before would take a terabyte.
const maxExpanded = 4 << 20

// expansionBudget is how many more bytes ${VARIABLE} references may expand to. A reference that exceeds it is left unexpanded.
type expansionBudget int

func (a *expansionBudget) take(value string) bool {
	if len(value) > int(*a) {
		return false
	}
	*a -= expansionBudget(len(value))
	return true
}

// Env is the environment as the agent sees it: its .env file over the process's own.
// The values are often secrets, and must not be printed or stored.
type Env struct {
	file map[string]string
}

// Env reads the home's .env. One that is missing or unreadable sets nothing. Nor does that of a [Layout.Guest], whose
// credentials are never read.
func (h Home) Env() Env {
	if h.Layout().Guest {
		return Env{}
	}
	text, err := ReadText(h.EnvPath())
	if err != nil {
		return Env{}
	}
	return parseEnv(text.Text)
}

func parseEnv(text string) Env {
	env := Env{file: map[string]string{}}
	room := expansionBudget(maxExpanded)
	substitute := func(reference string) string {
		if value := env.substitute(reference); room.take(value) {
			return value
		}
		return reference
	}
	for _, m := range assignment().FindAllStringSubmatch(text, -1) {
		doubleQuoted, singleQuoted, bare := m[2], m[3], m[4]
		value := doubleEscapes.Replace(doubleQuoted) + singleEscapes.Replace(singleQuoted) +
			strings.TrimSpace(trailingComment().ReplaceAllString(bare, ""))
		env.file[m[1]] = envReference().ReplaceAllStringFunc(value, substitute)
	}
	return env
}

// substitute gives the value of ${NAME} or ${NAME:-default}. Unlike in config.yaml, a name that is
// not set expands to "".
func (e Env) substitute(reference string) string {
	m := envReference().FindStringSubmatch(reference)
	if value, ok := e.Lookup(m[1]); ok {
		return value
	}
	return m[2]
}

// Lookup returns the value of a variable, and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	if value, ok := e.file[name]; ok {
		return value, true
	}
	return os.LookupEnv(name)
}

// Get returns the value of a variable, or "" if it is not set.
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Names returns the variables that are set and whose names start with prefix, sorted.
func (e Env) Names(prefix string) []string {
	names := slices.Collect(maps.Keys(e.file))
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}
