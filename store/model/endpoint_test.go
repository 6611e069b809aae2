package model_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/agent/claude"
	"cairn/store/model"
	"cairn/store/model/modeltest"
	"cairn/store/storetest"
)

// Finding an endpoint sends nothing, so real addresses may be named here.
func TestEachKeyIsPairedOnlyWithItsOwnHost(t *testing.T) {
	modeltest.Isolate(t)
	const keys = "OPENROUTER_API_KEY=or\nOPENAI_API_KEY=oa\nGEMINI_API_KEY=ge\nDEEPSEEK_API_KEY=ds\nXAI_API_KEY=xa\nMINE=mine\n"
	for _, c := range []struct{ hermes, own, env, want string }{
		{hermes: "model: m", want: "https://openrouter.ai/api/v1 or m"},
		{hermes: "model: m", env: "HERMES_INFERENCE_PROVIDER=xai", want: "https://api.x.ai/v1 xa m"},
		{hermes: "model: {provider: deepseek, name: m}", own: "model: {name: small}", want: "https://api.deepseek.com/v1 ds small"},
		{hermes: "model: {provider: openai-api, default: m}", env: "OPENAI_BASE_URL=http://proxy.test/v1", want: "http://proxy.test/v1 oa m"},
		{
			hermes: "model: {provider: gemini, default: google/m, base_url: 'https://generativelanguage.googleapis.com/v1beta'}",
			want:   "https://generativelanguage.googleapis.com/v1beta/openai ge m",
		},
		{hermes: "model: {provider: lmstudio, default: m}", want: "http://127.0.0.1:1234/v1  m"},
		{hermes: "model: {provider: ollama, default: m, api_base: 'http://box.test/v1/'}", want: "http://box.test/v1  m"},
		{hermes: "model: {provider: openrouter, default: m, base_url: 'https://openrouter.ai.test/v1'}", want: "https://openrouter.ai.test/v1  m"},
		{hermes: "model: {default: m, base_url: 'http://openrouter.ai/api/v1'}", want: "http://openrouter.ai/api/v1  m"},
		{hermes: "model: {provider: box, default: m}\nproviders: {box: {api: 'http://box.test', key_env: MINE}}", want: "http://box.test mine m"},
		{
			hermes: "model: {provider: 'custom:my-box'}\ncustom_providers: [{name: a}, {name: My Box, base_url: 'http://box.test', api_key: k, model: m}]",
			want:   "http://box.test k m",
		},
		{hermes: "model: {provider: custom, default: m, api_key: k}", own: "model: {base_url: 'http://own.test'}", want: "http://own.test  m"},
		{own: "model: {base_url: 'http://own.test', api_key: k}", env: "CAIRN_MODEL_BASE_URL=http://env.test\nCAIRN_MODEL=m", want: "http://env.test  m"},
		{
			hermes: "model: {provider: custom, default: m, base_url: 'http://box.test', api_key: k}", env: "CUSTOM_BASE_URL=http://other.test",
			want: "http://other.test  m",
		},
		{
			hermes: "model: {provider: lmstudio, default: m, base_url: 'http://box.test', api_key: k}", env: "LM_BASE_URL=http://other.test",
			want: "http://other.test  m",
		},
		{hermes: "model: m", own: "model:\n\tbase_url: http://own.test", want: "bad_arguments"},
		{hermes: "model: m", own: "model: {base-url: 'http://own.test'}", want: "bad_arguments"},
		{hermes: "model: {provider: glm, default: z-ai/m}", env: "GLM_API_KEY=z", want: "https://api.z.ai/api/paas/v4 z m"},
		{hermes: "model: {provider: zai, default: m, base_url: 'https://api.z.ai/c'}", env: "GLM_API_KEY=z", want: "https://api.z.ai/c z m"},
		{
			hermes: "model: {provider: zai, default: m, base_url: 'https://open.bigmodel.cn/v4'}", env: "ZAI_API_KEY=z",
			want: "https://open.bigmodel.cn/v4 z m",
		},
		{hermes: "model: {provider: zai, default: m, base_url: 'https://box.test'}", env: "GLM_API_KEY=z", want: "https://box.test  m"},
		{hermes: "model: {provider: nvidia, default: nvidia/m}", env: "NVIDIA_API_KEY=n", want: "https://integrate.api.nvidia.com/v1 n nvidia/m"},
		{hermes: "model: {provider: ollama, default: m, base_url: 'http://box.test'}", env: "OLLAMA_API_KEY=o", want: "http://box.test  m"},
		{
			hermes: "model: {default: m, base_url: 'https://opencode.ai/zen/go/v1'}", env: "OPENCODE_ZEN_API_KEY=zen\nOPENCODE_GO_API_KEY=go",
			want: "https://opencode.ai/zen/go/v1 go m",
		},
		{want: "unavailable"},
		{hermes: "model: {provider: xai, default: m}", env: "XAI_API_KEY=", want: "unavailable"},
		{hermes: "model: {provider: unheard-of, default: m}", want: "unavailable"},
		{own: "model: {base_url: 'http://own.test', name: m, api_key: '${NOT_SET_ANYWHERE}'}", want: "unavailable"},
		{own: "model: {base_url: 'localhost:8080', name: m}", want: "bad_arguments"},
		{hermes: "model: {provider: anthropic, default: m}", want: "unsupported"},
		{hermes: "model: {provider: qwen-oauth, default: m}", want: "unsupported"},
		{hermes: "model: {provider: custom, default: m, base_url: 'http://box.test', api_mode: anthropic_messages}", want: "unsupported"},
	} {
		m, err := model.New(storetest.Home(t, map[string]string{"config.yaml": c.hermes, "cairn/config.yaml": c.own, ".env": keys + c.env}))
		var got string
		if err != nil {
			got = string(store.Explain(err).Code)
		} else {
			got = fmt.Sprint(m.API().Base, " ", m.API().Key, " ", m.Name())
		}
		if got != c.want {
			t.Errorf("%+v: got %q (%v)", c, got, err)
		}
	}
}

func TestHintsNameAPlaceThatIsRead(t *testing.T) {
	modeltest.Isolate(t)
	home := store.Home{Dir: filepath.Join(storetest.Isolate(t), ".claude"), Agent: claude.Agent{}}
	for settings, want := range map[string]string{
		"":                                     home.Own("config.yaml"),
		"model: {provider: anthropic}":         home.Own("config.yaml"),
		"model: {provider: deepseek, name: m}": "DEEPSEEK_API_KEY in the environment",
		"model: {base_url: 'http://own.test', name: m, api_key: '${UNSET_KEY}'}": "in the environment",
	} {
		storetest.Write(t, home.Own("config.yaml"), settings)
		if _, err := model.New(home); err == nil || !strings.Contains(store.Explain(err).Hint, want) {
			t.Errorf("with %q: got %+v, want a hint with %q", settings, err, want)
		}
	}
}
