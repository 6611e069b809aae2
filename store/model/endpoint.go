package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cairn/store"
)

type endpoint struct {
	base, key, model string
	guessed          bool // no setting names the host; it was inferred from an API key
}

// source reads the model settings of one configuration file.
type source struct {
	config *store.Config
	env    store.Env
	place  string // where the user sets a variable
}

// variablesPlace names where a variable must be set for [store.Home.Env] to have it.
func variablesPlace(home store.Home) string {
	if home.Layout().Guest {
		return "the environment"
	}
	return home.EnvPath()
}

// findEndpoint takes the address and its key from the same source, so that a key is never sent to another host.
func findEndpoint(home store.Home, settings *store.Config) (e endpoint, err error) {
	env, place := home.Env(), variablesPlace(home)
	own, hermes := source{settings, env, place}, source{home.Config(), env, place}
	switch base, name := own.variable("CAIRN_MODEL_BASE_URL"), own.get("model.provider"); {
	case base != "":
		e = own.endpointAt(base, own.variable("CAIRN_MODEL_API_KEY"))
	case name != "":
		e, err = own.provider(name)
	case own.base() != "":
		e = own.endpointAt(own.base(), own.key("model"))
	default:
		e, err = hermes.provider(cmp.Or(hermes.get("model.provider"), hermes.variable("HERMES_INFERENCE_PROVIDER")))
	}
	e.model = cmp.Or(own.variable("CAIRN_MODEL"), own.model(), hermes.model(), e.model)
	if p, ok := providerAt(e.base); ok && p.bareModels {
		if vendor, name, found := strings.Cut(e.model, "/"); found && slices.Contains(p.names, strings.ToLower(vendor)) {
			e.model = name
		}
	}
	return e, err
}

// get returns the first of keys that has a value.
func (s source) get(keys ...string) string {
	return firstSet(keys, func(key string) string { return s.config.String(key, "") })
}

// variable returns the first of names that is set.
func (s source) variable(names ...string) string { return firstSet(names, s.env.Get) }

func firstSet(keys []string, lookup func(string) string) string {
	for _, key := range keys {
		if value := strings.TrimSpace(lookup(key)); value != "" {
			return value
		}
	}
	return ""
}

func (s source) model() string { return s.get("model", "model.default", "model.model", "model.name") }

func (s source) base() string { return s.get("model.base_url", "model.api_base") }

// key returns the key that a section of the configuration gives, or names the variable of.
func (s source) key(section string) string {
	return cmp.Or(s.variable(s.get(section+".key_env")), s.get(section+".api_key"))
}

// keyFor returns the model's key, unless it is written beside the address of another host than base.
func (s source) keyFor(base string) string {
	if configured := s.base(); configured != "" && origin(configured) != origin(base) {
		return ""
	}
	return s.key("model")
}

// provider returns the endpoint of a provider, as Hermes names them.
func (s source) provider(name string) (endpoint, error) {
	if err := s.checkProtocol("model"); err != nil {
		return endpoint{}, err
	}
	switch id := normalizeName(name); {
	case id == "" || id == "auto":
		return s.guess()
	case slices.Contains([]string{"custom", "ollama", "vllm", "llamacpp", "llama.cpp", "llama-cpp", "local"}, id):
		return s.custom(name, cmp.Or(s.variable("CUSTOM_BASE_URL"), s.base()))
	case slices.Contains([]string{"nous", "openai-codex", "copilot", "copilot-acp"}, id), strings.HasSuffix(id, "-oauth"):
		return endpoint{}, store.Errorf(store.Unsupported, "the provider %s signs in with OAuth, and cairn leaves those tokens alone", name)
	case slices.Contains([]string{"anthropic", "claude", "minimax", "minimax-cn", "bedrock"}, id):
		return endpoint{}, store.Errorf(store.Unsupported, "the provider %s does not use OpenAI's protocol", name)
	default:
		if i := slices.IndexFunc(providers, func(p provider) bool { return slices.Contains(p.names, id) }); i >= 0 {
			return s.builtIn(providers[i])
		}
		return s.userDefined(name)
	}
}

// checkProtocol rejects a section that asks for a protocol other than chat completions. The built-in providers with
// which Hermes uses the Responses protocol also serve chat completions.
func (s source) checkProtocol(section string) error {
	mode := strings.ToLower(s.get(section+".api_mode", section+".transport"))
	both := mode == "codex_responses" && slices.Contains([]string{"openai-api", "xai"}, s.get(section+".provider"))
	if mode == "" || mode == "chat_completions" || mode == "openai_chat" || both {
		return nil
	}
	return store.Errorf(store.Unsupported, "the model is set up for the protocol %s, and cairn uses only chat_completions", mode)
}

// guess infers the provider from the base URL, or else from the API keys that are set. A home that names no model is
// not set up, whatever keys the environment holds.
func (s source) guess() (endpoint, error) {
	if base := cmp.Or(s.variable("CUSTOM_BASE_URL"), s.base()); base != "" {
		if p, ok := providerAt(base); ok {
			return s.builtIn(p)
		}
		return s.endpointAt(base, s.keyFor(base)), nil
	}
	for _, p := range providers {
		if s.model() != "" && s.variable(p.keys...) != "" {
			e, err := s.builtIn(p)
			e.guessed = true
			return e, err
		}
	}
	return endpoint{}, store.Errorf(store.Unavailable, "no model is set up")
}

func (s source) custom(name, base string) (endpoint, error) {
	if base == "" {
		return endpoint{}, store.Errorf(store.Unavailable, "no base URL is known for the provider %s", name)
	}
	return s.endpointAt(base, s.keyFor(base)), nil
}

// userDefined looks for a provider that the configuration itself defines.
func (s source) userDefined(name string) (endpoint, error) {
	bare := strings.TrimPrefix(name, "custom:")
	sections := []string{"providers." + bare, "providers." + normalizeName(bare)}
	for i := 0; s.config.Has(fmt.Sprint("custom_providers.", i)); i++ {
		if section := fmt.Sprint("custom_providers.", i); normalizeName(s.get(section+".name")) == normalizeName(bare) {
			sections = append(sections, section)
		}
	}
	for _, section := range sections {
		if base := s.get(section+".api", section+".url", section+".base_url"); base != "" {
			e := s.endpointAt(base, s.key(section))
			e.model = s.get(section+".default_model", section+".model")
			return e, s.checkProtocol(section)
		}
	}
	return s.custom(name, s.base())
}

// builtIn returns a known provider's endpoint. Its base URL variable overrides the address and keeps the key. A base
// URL in the configuration may be left over from another provider, so it does not get the key.
func (s source) builtIn(p provider) (endpoint, error) {
	override, configured := s.variable(p.baseVariable), s.base()
	if override == "" && configured != "" && !p.local && !p.serves(configured) {
		return s.endpointAt(configured, s.key("model")), nil
	}
	base := cmp.Or(override, configured, p.base)
	e := s.endpointAt(base, cmp.Or(s.variable(p.keys...), s.keyFor(base)))
	if e.key == "" && !p.local && p.serves(e.base) {
		return endpoint{}, store.Errorf(store.Unavailable, "there is no key for the provider %s", p.names[0]).
			Hintf("set %s in %s", p.keys[0], s.place)
	}
	return e, nil
}

// endpointAt returns the endpoint at base. If key is empty, it uses the key of the provider that owns the host.
func (s source) endpointAt(base, key string) endpoint {
	p, ok := providerAt(base)
	if !ok {
		return endpoint{base: base, key: key}
	}
	if p.fixedPath {
		base = p.base
	}
	return endpoint{base: base, key: cmp.Or(key, s.variable(p.keys...))}
}

func normalizeName(name string) string { return strings.ReplaceAll(strings.ToLower(name), " ", "-") }
