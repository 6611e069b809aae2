package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/guard"
)

const (
	checkAddress = "check that the base URL is that of an OpenAI-compatible API; most end in /v1"
	tryAnother   = "try again, or set %s in cairn's config.yaml to another model"

	longestQuote = 200
)

// oversized marks the refusal of an input that is too long for the model.
type oversized struct{ error }

func (e oversized) Unwrap() error { return e.error }

// setting returns the full name of one of the endpoint's settings.
func (c *Client) setting(name string) string { return cmp.Or(c.Section, "model") + "." + name }

// failf returns an error whose message starts with the host.
func (c *Client) failf(format string, args ...any) *store.Error {
	return store.Errorf(store.Unavailable, "%s %s", c.Base.Host, fmt.Sprintf(format, args...))
}

// refusal explains a reply whose status is not a success.
func (c *Client) refusal(r reply) error {
	status := strings.TrimSpace(fmt.Sprintf("%d %s", r.status, http.StatusText(r.status)))
	if message := errorMessage(r.body); message != "" {
		status += ": " + c.quote(message)
	}
	err := c.failf("answered %s", status)
	pause, _ := r.retryAfter()
	switch {
	case r.status/100 == 3:
		return err.Hintf("redirects are not followed; if you trust %s, put it in the base URL", c.quote(r.header.Get("Location")))
	case r.status == http.StatusUnauthorized && c.Key == "":
		return err.Hintf("no key was sent; set %s beside the base URL", c.setting("api_key"))
	case r.status == http.StatusUnauthorized, r.status == http.StatusForbidden:
		return err.Hintf("check the API key, and that it may use this model")
	case r.oversized():
		return err.Hintf("raise the server's context limit, or use another model")
	case r.status == http.StatusNotFound:
		return err.Hintf("check the model's name and the base URL; most end in /v1")
	case r.busy() && pause >= time.Second:
		return err.Hintf("try again in %v", pause.Round(time.Second))
	case r.busy():
		return err.Hintf("try again later")
	default:
		return err.Hintf("check the model's name and the API key")
	}
}

// errorMessage returns what a body says went wrong, or "". The error may be a string or an object,
// and Gemini wraps the whole in a list.
func errorMessage(body []byte) string {
	var value any
	if json.Unmarshal(body, &value) != nil {
		return ""
	}
	if list, ok := value.([]any); ok && len(list) > 0 {
		value = list[0]
	}
	object, _ := value.(map[string]any)
	details, _ := object["error"].(map[string]any)
	plain, _ := object["error"].(string)
	message, _ := details["message"].(string)
	return cmp.Or(plain, message)
}

// quote makes a server's words fit for an error: one short line, without the key, which some echo.
func (c *Client) quote(text string) string {
	if c.Key != "" {
		text = strings.ReplaceAll(text, c.Key, guard.Mask)
	}
	line := []rune(strings.Join(strings.Fields(guard.Redact(text)), " "))
	if len(line) > longestQuote {
		return string(line[:longestQuote]) + "…"
	}
	return string(line)
}
