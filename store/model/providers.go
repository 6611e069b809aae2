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
	bareModels   bool     // it rejects its own name before a model's, as in OpenRouter's "openai/gpt-5"
	local        bool     // self-hosted at any address, and may need no key
	fixedPath    bool     // Hermes uses another API on the same host
}

// providers are in the order in which their keys are tried when no provider is named. A name that is repeated
// adds another host of the same provider.
var providers = []provider{
	{
		names: []string{"openrouter"}, base: "https://openrouter.ai/api/v1",
		baseVariable: "OPENROUTER_BASE_URL", keys: []string{"OPENROUTER_API_KEY"},
	},
	{
		names: []string{"openai-api", "openai"}, base: "https://api.openai.com/v1",
		baseVariable: "OPENAI_BASE_URL", keys: []string{"OPENAI_API_KEY"}, bareModels: true,
	},
	{
		names: []string{"gemini", "google", "google-gemini", "google-ai-studio"}, base: "https://generativelanguage.googleapis.com/v1beta/openai",
		baseVariable: "GEMINI_BASE_URL", keys: []string{"GOOGLE_API_KEY", "GEMINI_API_KEY"}, bareModels: true, fixedPath: true,
	},
	{
		names: []string{"deepseek"}, base: "https://api.deepseek.com/v1",
		baseVariable: "DEEPSEEK_BASE_URL", keys: []string{"DEEPSEEK_API_KEY"}, bareModels: true,
	},
	{
		names: []string{"xai", "x-ai", "x.ai", "grok"}, base: "https://api.x.ai/v1",
		baseVariable: "XAI_BASE_URL", keys: []string{"XAI_API_KEY"}, bareModels: true,
	},
	{
		names: []string{"lmstudio", "lm-studio", "lm_studio"}, base: "http://127.0.0.1:1234/v1",
		baseVariable: "LM_BASE_URL", keys: []string{"LM_API_KEY"}, local: true,
	},
	{
		names: []string{"zai", "glm", "z-ai", "z.ai", "zhipu"}, base: "https://api.z.ai/api/paas/v4",
		baseVariable: "GLM_BASE_URL", keys: []string{"GLM_API_KEY", "ZAI_API_KEY", "Z_AI_API_KEY"}, bareModels: true,
	},
	{
		names: []string{"zai", "z-ai"}, base: "https://open.bigmodel.cn/api/paas/v4",
		baseVariable: "GLM_BASE_URL", keys: []string{"GLM_API_KEY", "ZAI_API_KEY", "Z_AI_API_KEY"}, bareModels: true,
	},
	{
		names: []string{"kimi-coding", "kimi", "kimi-for-coding", "moonshot", "moonshotai"}, base: "https://api.moonshot.ai/v1",
		baseVariable: "KIMI_BASE_URL", keys: []string{"KIMI_API_KEY", "KIMI_CODING_API_KEY"}, bareModels: true,
	},
	{
		names: []string{"kimi-coding"}, base: "https://api.kimi.com/coding/v1",
		baseVariable: "KIMI_BASE_URL", keys: []string{"KIMI_API_KEY", "KIMI_CODING_API_KEY"}, fixedPath: true,
	},
	{
		names: []string{"kimi-coding-cn", "kimi-cn", "moonshot-cn"}, base: "https://api.moonshot.cn/v1",
		keys: []string{"KIMI_CN_API_KEY"}, bareModels: true,
	},
	{
		names: []string{"stepfun", "step", "stepfun-coding-plan"}, base: "https://api.stepfun.ai/step_plan/v1",
		baseVariable: "STEPFUN_BASE_URL", keys: []string{"STEPFUN_API_KEY"},
	},
	{
		names: []string{"stepfun"}, base: "https://api.stepfun.com/step_plan/v1",
		baseVariable: "STEPFUN_BASE_URL", keys: []string{"STEPFUN_API_KEY"},
	},
	{
		names: []string{"arcee", "arcee-ai", "arceeai"}, base: "https://api.arcee.ai/api/v1",
		baseVariable: "ARCEE_BASE_URL", keys: []string{"ARCEEAI_API_KEY"}, bareModels: true,
	},
	{
		names: []string{"gmi", "gmi-cloud", "gmicloud"}, base: "https://api.gmi-serving.com/v1",
		baseVariable: "GMI_BASE_URL", keys: []string{"GMI_API_KEY"},
	},
	{
		names: []string{"alibaba", "dashscope", "alibaba-cloud"}, base: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
		baseVariable: "DASHSCOPE_BASE_URL", keys: []string{"DASHSCOPE_API_KEY"}, bareModels: true,
	},
	{
		names: []string{"alibaba"}, base: "https://dashscope.aliyuncs.com/compatible-mode/v1",
		baseVariable: "DASHSCOPE_BASE_URL", keys: []string{"DASHSCOPE_API_KEY"}, bareModels: true,
	},
	{
		names: []string{"alibaba-coding-plan", "alibaba-coding"}, base: "https://coding-intl.dashscope.aliyuncs.com/v1",
		baseVariable: "ALIBABA_CODING_PLAN_BASE_URL", keys: []string{"ALIBABA_CODING_PLAN_API_KEY", "DASHSCOPE_API_KEY"},
	},
	{
		names: []string{"nvidia", "nvidia-nim"}, base: "https://integrate.api.nvidia.com/v1",
		baseVariable: "NVIDIA_BASE_URL", keys: []string{"NVIDIA_API_KEY"},
	},
	{
		names: []string{"opencode-zen", "opencode", "zen"}, base: "https://opencode.ai/zen/v1",
		baseVariable: "OPENCODE_ZEN_BASE_URL", keys: []string{"OPENCODE_ZEN_API_KEY"}, bareModels: true,
	},
	{
		names: []string{"opencode-go", "go", "opencode-go-sub"}, base: "https://opencode.ai/zen/go/v1",
		baseVariable: "OPENCODE_GO_BASE_URL", keys: []string{"OPENCODE_GO_API_KEY"}, bareModels: true,
	},
	{
		names: []string{"kilocode", "kilo", "kilo-code", "kilo-gateway"}, base: "https://api.kilo.ai/api/gateway",
		baseVariable: "KILOCODE_BASE_URL", keys: []string{"KILOCODE_API_KEY"},
	},
	{
		names: []string{"huggingface", "hf", "hugging-face", "huggingface-hub"}, base: "https://router.huggingface.co/v1",
		baseVariable: "HF_BASE_URL", keys: []string{"HF_TOKEN"},
	},
	{
		names: []string{"xiaomi", "mimo", "xiaomi-mimo"}, base: "https://api.xiaomimimo.com/v1",
		baseVariable: "XIAOMI_BASE_URL", keys: []string{"XIAOMI_API_KEY"}, bareModels: true,
	},
	{
		names: []string{"tencent-tokenhub", "tencent", "tokenhub", "tencent-cloud", "tencentmaas"}, base: "https://tokenhub.tencentmaas.com/v1",
		baseVariable: "TOKENHUB_BASE_URL", keys: []string{"TOKENHUB_API_KEY"},
	},
	{
		names: []string{"ollama-cloud", "ollama_cloud"}, base: "https://ollama.com/v1",
		baseVariable: "OLLAMA_BASE_URL", keys: []string{"OLLAMA_API_KEY"}, bareModels: true,
	},
	{
		names: []string{"deepinfra", "deep-infra", "deepinfra-ai"}, base: "https://api.deepinfra.com/v1/openai",
		baseVariable: "DEEPINFRA_BASE_URL", keys: []string{"DEEPINFRA_API_KEY"},
	},
	{
		names: []string{"fireworks", "fireworks-ai", "fw"}, base: "https://api.fireworks.ai/inference/v1",
		keys: []string{"FIREWORKS_API_KEY"},
	},
	{
		names: []string{"novita", "novita-ai", "novitaai"}, base: "https://api.novita.ai/openai/v1",
		baseVariable: "NOVITA_BASE_URL", keys: []string{"NOVITA_API_KEY"},
	},
	{
		names: []string{"upstage", "solar"}, base: "https://api.upstage.ai/v1",
		baseVariable: "UPSTAGE_BASE_URL", keys: []string{"UPSTAGE_API_KEY"},
	},
}

// serves reports whether address has the provider's own scheme, host and port.
func (p provider) serves(address string) bool { return origin(address) == origin(p.base) }

// providerAt returns the provider that serves address. Where two share a host, the path decides.
func providerAt(address string) (found provider, ok bool) {
	for _, p := range providers {
		if p.serves(address) && (!ok || strings.HasPrefix(address, p.base)) {
			found, ok = p, true
		}
	}
	return found, ok
}

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + strings.ToLower(u.Host)
}
