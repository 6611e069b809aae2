package openai

import (
	"context"
	"encoding/json"
	"strings"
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

// Chat gives a model its instructions and one message, and returns its answer. An answer that is
// empty or was cut short is an error.
func (c *Client) Chat(ctx context.Context, model, instructions, input string) (string, error) {
	request := chatRequest{Model: model, Messages: []message{{"system", instructions}, {"user", input}}}
	var result chatReply
	if err := c.post(ctx, "chat/completions", request, &result); err != nil {
		return "", err
	}
	if len(result.Choices) == 0 {
		return "", c.modelError("sent an empty reply")
	}
	choice := result.Choices[0]
	switch text := string(choice.Message.Content); {
	case choice.FinishReason == "length":
		return "", c.failf("cut its reply short").Hintf("raise the server's context or output limit, or use another model")
	case choice.FinishReason == "content_filter":
		return "", c.modelError("withheld its reply, by its content filter")
	case strings.TrimSpace(text) == "":
		return "", c.modelError("sent an empty reply")
	default:
		return text, nil
	}
}
