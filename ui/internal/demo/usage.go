package demo

import (
	"cairn/store"
	"cairn/store/sessions"
)

// toolTokens stands for the tool definitions and instructions that go with every request.
const toolTokens = 11_400

// prices are sample figures, in dollars for a million tokens. The cost of any other model is unknown.
var prices = map[string]struct{ input, cached, output float64 }{
	"claude-opus-4-5":   {5, 0.5, 25},
	"claude-sonnet-4-5": {3, 0.3, 15},
	"claude-haiku-4-5":  {1, 0.1, 5},
	"gpt-5":             {1.25, 0.125, 10},
}

// estimateUsage sets what each reply consumed: all that the previous request held is read from the
// cache, and what has been added since is new input.
func estimateUsage(model, prompt string, messages []sessions.Message) {
	price := prices[model]
	cached, uncached := 0, toolTokens+store.Tokens(prompt)
	for i, m := range messages {
		tokens := store.Tokens(m.Text)
		for _, call := range m.ToolCalls {
			tokens += store.Tokens(call.Arguments)
		}
		if m.Role == sessions.Assistant {
			messages[i].Usage = sessions.Usage{
				InputTokens: uncached, CacheReadTokens: cached, OutputTokens: tokens,
				CostUSD: (price.input*float64(uncached) + price.cached*float64(cached) + price.output*float64(tokens)) / 1e6,
			}
			cached, uncached = cached+uncached, 0
		}
		uncached += tokens
	}
}
