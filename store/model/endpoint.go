package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cairn/store"
)

// setUp is the next step whenever Hermes's own model cannot be used.
const setUp = "set model.base_url and model.name in the home's cairn/config.yaml, " +
	"or CAIRN_MODEL_BASE_URL and CAIRN_MODEL, to any OpenAI-compatible endpoint"

type endpoint struct {
	base, key, model string
	guessed          bool // no setting names the host: a key that is set has picked it
}

// source is one configuration's account of its model.
type source struct {
	config *store.Config
	env    store.Env
}

// findEndpoint takes the address and its key from one place, so that no key meets another's host.
func findEndpoint(settings, config *store.Config, env store.Env) (e endpoint, err error) {
	own, hermes := source{settings, env}, source{config, env}
	switch base, name := own.variable("CAIRN_MODEL_BASE_URL"), own.get("model.provider"); {
	case base != "":
		e = own.at(base, own.variable("CAIRN_MODEL_API_KEY"))
	case name != "":
		e, err = own.provider(name)
	case own.base() != "":
		e = own.at(own.base(), own.key("model"))
	default:
		e, err = hermes.provider(cmp.Or(hermes.get("model.provider"), hermes.variable("HERMES_INFERENCE_PROVIDER")))
	}
	e.model = cmp.Or(own.variable("CAIRN_MODEL"), own.model(), hermes.model(), e.model)
	if p, ok := providerAt(e.base); ok {
		e.model = strings.TrimPrefix(e.model, p.vendor)
	}
	return e, err
}

// get returns the first of keys that has a value.
func (s source) get(keys ...string) string {
	for _, key := range keys {
		if value := strings.TrimSpace(s.config.String(key, "")); value != "" {
			return value
		}
	}
	return ""
}

// variable returns the first of names that is set.
func (s source) variable(names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(s.env.Get(name)); value != "" {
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
	if written := s.base(); written != "" && origin(written) != origin(base) {
		return ""
	}
	return s.key("model")
}

// provider returns the endpoint of a provider, as Hermes names them.
func (s source) provider(name string) (endpoint, error) {
	if err := s.speaksChat("model"); err != nil {
		return endpoint{}, err
	}
	switch id := plainName(name); {
	case id == "" || id == "auto":
		return s.guess()
	case slices.Contains([]string{"custom", "ollama", "vllm", "llamacpp", "llama.cpp", "llama-cpp", "local"}, id):
		return s.custom(name, cmp.Or(s.variable("CUSTOM_BASE_URL"), s.base()))
	case slices.Contains([]string{"nous", "openai-codex", "copilot", "copilot-acp"}, id), strings.HasSuffix(id, "-oauth"):
		return endpoint{}, store.Errorf(store.Unsupported, "the provider %s signs in with OAuth, and cairn leaves those tokens alone", name).
			Hintf(setUp)
	case slices.Contains([]string{"anthropic", "claude", "minimax", "minimax-cn", "bedrock"}, id):
		return endpoint{}, store.Errorf(store.Unsupported, "the provider %s does not use OpenAI's protocol", name).Hintf(setUp)
	default:
		if i := slices.IndexFunc(providers, func(p provider) bool { return slices.Contains(p.names, id) }); i >= 0 {
			return s.builtIn(providers[i])
		}
		return s.named(name)
	}
}

// speaksChat refuses a section that asks for another protocol than chat completions. Where Hermes
// uses the Responses protocol with a built-in provider, that one serves both.
func (s source) speaksChat(section string) error {
	mode := strings.ToLower(s.get(section+".api_mode", section+".transport"))
	both := mode == "codex_responses" && slices.Contains([]string{"openai-api", "xai"}, s.get(section+".provider"))
	if mode == "" || mode == "chat_completions" || mode == "openai_chat" || both {
		return nil
	}
	return store.Errorf(store.Unsupported, "the model is set up for the protocol %s, and cairn uses only chat_completions", mode).Hintf(setUp)
}

// guess goes by the address, or else by the keys that are present. A home that names no model has
// not been set up, whatever keys the environment holds.
func (s source) guess() (endpoint, error) {
	if base := cmp.Or(s.variable("CUSTOM_BASE_URL"), s.base()); base != "" {
		if p, ok := providerAt(base); ok {
			return s.builtIn(p)
		}
		return s.at(base, s.keyFor(base)), nil
	}
	for _, p := range providers {
		if s.model() != "" && s.variable(p.keys...) != "" {
			e, err := s.builtIn(p)
			e.guessed = true
			return e, err
		}
	}
	return endpoint{}, store.Errorf(store.Unavailable, "no model is set up").Hintf(setUp)
}

func (s source) custom(name, base string) (endpoint, error) {
	if base == "" {
		return endpoint{}, store.Errorf(store.Unavailable, "no base URL is known for the provider %s", name).Hintf(setUp)
	}
	return s.at(base, s.keyFor(base)), nil
}

// named looks for a provider that the configuration itself defines.
func (s source) named(name string) (endpoint, error) {
	bare := strings.TrimPrefix(name, "custom:")
	sections := []string{"providers." + bare, "providers." + plainName(bare)}
	for i := 0; s.config.Has(fmt.Sprint("custom_providers.", i)); i++ {
		if section := fmt.Sprint("custom_providers.", i); plainName(s.get(section+".name")) == plainName(bare) {
			sections = append(sections, section)
		}
	}
	for _, section := range sections {
		if base := s.get(section+".api", section+".url", section+".base_url"); base != "" {
			e := s.at(base, s.key(section))
			e.model = s.get(section+".default_model", section+".model")
			return e, s.speaksChat(section)
		}
	}
	return s.custom(name, s.base())
}

// builtIn returns a provider's endpoint. Its own variable may move it, key and all; a base URL in
// the configuration may be left over from another provider, and so does not get the key.
func (s source) builtIn(p provider) (endpoint, error) {
	moved, written := s.variable(p.baseVariable), s.base()
	if moved == "" && written != "" && !p.local && !p.serves(written) {
		return s.at(written, s.key("model")), nil
	}
	base := cmp.Or(moved, written, p.base)
	e := s.at(base, cmp.Or(s.variable(p.keys...), s.keyFor(base)))
	if e.key == "" && !p.local && p.serves(e.base) {
		return endpoint{}, store.Errorf(store.Unavailable, "there is no key for the provider %s", p.names[0]).
			Hintf("set %s in the home's .env", p.keys[0])
	}
	return e, nil
}

// at returns the endpoint at base. With no key of its own it gets that of the provider whose host it is.
func (s source) at(base, key string) endpoint {
	p, ok := providerAt(base)
	if !ok {
		return endpoint{base: base, key: key}
	}
	if p.fixedPath {
		base = p.base
	}
	return endpoint{base: base, key: cmp.Or(key, s.variable(p.keys...))}
}

func plainName(name string) string { return strings.ReplaceAll(strings.ToLower(name), " ", "-") }
