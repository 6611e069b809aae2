package skills

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"cairn/store"
)

// Variable is an environment variable that a skill asks for. It never holds the value.
type Variable struct {
	Name     string
	Prompt   string // the author's words for it, if any
	Help     string // where to get one
	Optional bool
	Set      bool
}

// declaredVariables merges the three places in which front matter names variables. The first
// mention of a name stands.
func declaredVariables(fields value) []Variable {
	var variables []Variable
	for _, item := range slices.Concat(
		fields.at("required_environment_variables").members(),
		fields.at("setup", "collect_secrets").members(),
		fields.at("prerequisites", "env_vars").members(),
	) {
		first := func(keys ...string) (text string) {
			for _, key := range keys {
				text = cmp.Or(text, item.at(key).text())
			}
			return text
		}
		v := Variable{
			Name:   cmp.Or(item.text(), first("name", "env_var")),
			Prompt: first("prompt"),
			Help:   cmp.Or(first("help", "provider_url", "url"), fields.at("setup", "help").text()),
		}
		if optional := item.at("optional"); optional.node != nil && optional.node.Decode(&v.Optional) != nil {
			v.Optional = optional.text() != "0"
		}
		known := slices.ContainsFunc(variables, func(earlier Variable) bool { return earlier.Name == v.Name })
		if !known && !store.Is(store.CheckEnvName(v.Name), store.BadArguments) {
			variables = append(variables, v)
		}
	}
	return variables
}

// members returns the values of a list. Any other value is a list of one.
func (v value) members() []value {
	if v.node == nil {
		return nil
	}
	if !v.is(yaml.SequenceNode) {
		return []value{v}
	}
	var members []value
	for _, node := range v.node.Content {
		members = append(members, resolved(node))
	}
	return members
}

func (s *Skill) checkVariables(env store.Env) {
	s.MissingEnv = []string{}
	for i := range s.Variables {
		v := &s.Variables[i]
		if v.Set = env.Get(v.Name) != ""; !v.Set && !v.Optional {
			s.MissingEnv = append(s.MissingEnv, v.Name)
		}
	}
}

// Questions returns the variables to ask a person for, and to give to [store.Home.SetEnv]: those
// that are not set or, with all, every one. In place of each that steers execution it returns a refusal.
func (s Skill) Questions(all bool) (ask []Variable, refusals []error) {
	for _, v := range s.Variables {
		if v.Set && !all {
			continue
		}
		if err := store.CheckEnvName(v.Name); err != nil {
			refusals = append(refusals, err)
		} else {
			ask = append(ask, v)
		}
	}
	return ask, refusals
}
