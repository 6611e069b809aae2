package openai

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"
)

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// chatRequest sets no temperature, token limit or response format: each is refused by some server.
type chatRequest struct {
	Model    string    `json:"model"`
	Messages []message `json:"messages"`
	Stream   bool      `json:"stream"`
}

type chatReply struct {
	Choices []struct {
		Message struct {
			Content content `json:"content"`
		} `json:"message"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		PromptTokens float64 `json:"prompt_tokens"`
	} `json:"usage"`
}

// content is the text of a message, which comes as a string or as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct{ Type, Text string }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	for _, part := range parts {
		if part.Type == "text" {
			*c += content(part.Text)
		}
	}
	return nil
}

// Answer is a model's reply.
type Answer struct {
	Text     string
	InputCut bool // the server seems to have dropped part of the input, as Ollama does without an error
}

// Chat gives a model its instructions and one message, and returns its answer. An answer that is
// empty, failed half way or was cut short is an error.
func (c *Client) Chat(ctx context.Context, model, instructions, input string) (Answer, error) {
	request := chatRequest{Model: model, Messages: []message{{"system", instructions}, {"user", input}}}
	var result chatReply
	if err := c.post(ctx, "chat/completions", request, &result); err != nil {
		return Answer{}, err
	}
	if len(result.Choices) == 0 {
		return Answer{}, c.modelError("sent an empty reply")
	}
	text := string(result.Choices[0].Message.Content)
	switch reason := strings.ToLower(result.Choices[0].FinishReason); reason {
	case "length", "model_length", "max_tokens":
		return Answer{}, c.failf("cut its reply short").Hintf("raise the server's context or output limit, or use another model")
	case "content_filter", "sensitive":
		return Answer{}, c.modelError("withheld its reply, by its content filter")
	case "error", "network_error", "abort", "insufficient_system_resource":
		return Answer{}, c.modelError("failed in the middle of its reply (%s)", reason)
	}
	if strings.TrimSpace(text) == "" {
		return Answer{}, c.modelError("sent an empty reply")
	}
	return Answer{text, looksCut(utf8.RuneCountInString(instructions+input), int(result.Usage.PromptTokens))}, nil
}

// looksCut reports whether a server that read so many tokens is unlikely to have read all the characters: they are too
// few for any language, or they fill a common size of context exactly.
func looksCut(characters, tokens int) bool {
	const (
		mostPerToken = 6
		shortInput   = 4000 // characters, which fit any context
	)
	fills := func(size int) bool { return tokens >= size-2 && tokens <= size+2 }
	return tokens > 0 && characters > shortInput &&
		(tokens*mostPerToken < characters || slices.ContainsFunc([]int{2048, 4096, 8192}, fills))
}
