package model

import (
	"net/url"
	"strings"
)

// provider is a service that Hermes knows by name.
type provider struct {
	names        []string
	base         string
	baseVariable string   // overrides base
	keys         []string // variables; the first that is set counts
	vendor       string   // OpenRouter's prefix for its models, which the provider itself rejects
	local        bool     // self-hosted at any address, and may need no key
	fixedPath    bool     // Hermes uses another API on the same host
}

// providers are in the order in which their keys are tried when no provider is named.
var providers = []provider{
	{
		names: []string{"openrouter"}, base: "https://openrouter.ai/api/v1",
		baseVariable: "OPENROUTER_BASE_URL", keys: []string{"OPENROUTER_API_KEY"},
	},
	{
		names: []string{"openai-api", "openai"}, base: "https://api.openai.com/v1",
		baseVariable: "OPENAI_BASE_URL", keys: []string{"OPENAI_API_KEY"}, vendor: "openai/",
	},
	{
		names: []string{"gemini", "google", "google-gemini", "google-ai-studio"}, base: "https://generativelanguage.googleapis.com/v1beta/openai",
		baseVariable: "GEMINI_BASE_URL", keys: []string{"GOOGLE_API_KEY", "GEMINI_API_KEY"}, vendor: "google/", fixedPath: true,
	},
	{
		names: []string{"deepseek"}, base: "https://api.deepseek.com/v1",
		baseVariable: "DEEPSEEK_BASE_URL", keys: []string{"DEEPSEEK_API_KEY"}, vendor: "deepseek/",
	},
	{
		names: []string{"xai", "x-ai", "grok"}, base: "https://api.x.ai/v1",
		baseVariable: "XAI_BASE_URL", keys: []string{"XAI_API_KEY"}, vendor: "x-ai/",
	},
	{
		names: []string{"lmstudio", "lm-studio"}, base: "http://127.0.0.1:1234/v1",
		baseVariable: "LM_BASE_URL", keys: []string{"LM_API_KEY"}, local: true,
	},
}

// serves reports whether address has the provider's own scheme, host and port.
func (p provider) serves(address string) bool { return origin(address) == origin(p.base) }

func providerAt(address string) (provider, bool) {
	for _, p := range providers {
		if p.serves(address) {
			return p, true
		}
	}
	return provider{}, false
}

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + strings.ToLower(u.Host)
}
