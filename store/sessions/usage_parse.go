package sessions

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strconv"
)

// chatUsage is what a call to a model consumed, in the spellings of Hermes, OpenAI and Anthropic.
type chatUsage struct {
	Input         figure `json:"input_tokens"`
	Prompt        figure `json:"prompt_tokens"`
	Output        figure `json:"output_tokens"`
	Completion    figure `json:"completion_tokens"`
	CacheRead     figure `json:"cache_read_tokens"`
	CacheReadIn   figure `json:"cache_read_input_tokens"`
	CacheWrite    figure `json:"cache_write_tokens"`
	CacheCreation figure `json:"cache_creation_input_tokens"`
	Reasoning     figure `json:"reasoning_tokens"`
	Cost          figure `json:"cost"`
	CostUSD       figure `json:"cost_usd"`
	EstimatedCost figure `json:"estimated_cost_usd"`
	ActualCost    figure `json:"actual_cost_usd"`

	InputDetails      usageDetails `json:"input_tokens_details"`
	PromptDetails     usageDetails `json:"prompt_tokens_details"`
	OutputDetails     usageDetails `json:"output_tokens_details"`
	CompletionDetails usageDetails `json:"completion_tokens_details"`
}

// usageDetails breaks one of OpenAI's totals down.
type usageDetails struct {
	Cached        figure `json:"cached_tokens"`
	CacheWrite    figure `json:"cache_write_tokens"`
	CacheCreation figure `json:"cache_creation_tokens"`
	Reasoning     figure `json:"reasoning_tokens"`
}

// canonical returns the figures as Hermes keeps them. Its input leaves out cached tokens, which
// OpenAI's totals include.
func (u *chatUsage) canonical() Usage {
	if u == nil {
		return Usage{}
	}
	in, out := cmp.Or(u.InputDetails, u.PromptDetails), cmp.Or(u.OutputDetails, u.CompletionDetails)
	read := cmp.Or(in.Cached, u.CacheRead, u.CacheReadIn)
	written := cmp.Or(in.CacheWrite, in.CacheCreation, u.CacheWrite, u.CacheCreation)
	input := cmp.Or(u.Input, u.Prompt)
	if u.Input == 0 || u.InputDetails != (usageDetails{}) {
		input = max(0, input-read-written)
	}
	return Usage{
		InputTokens: int(input), OutputTokens: int(cmp.Or(u.Output, u.Completion)),
		CacheReadTokens: int(read), CacheWriteTokens: int(written), ReasoningTokens: int(cmp.Or(u.Reasoning, out.Reasoning)),
		CostUSD: float64(cmp.Or(u.ActualCost, u.CostUSD, u.EstimatedCost, u.Cost)),
	}
}

// figure is a count or a price in JSON: a number, perhaps quoted, that is neither negative nor absurd.
type figure float64

func (f *figure) UnmarshalJSON(data []byte) error {
	const largest = 1<<31 - 1
	value := cmp.Or(textOf(data), "0")
	if n, err := strconv.ParseFloat(value, 64); err == nil && n >= 0 && n <= largest {
		*f = figure(n)
		return nil
	}
	return &json.UnmarshalTypeError{Value: "value: " + shorten(string(data), 40), Type: reflect.TypeFor[figure]()}
}
