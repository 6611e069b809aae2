package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sys/retry"
	"cairn/store/sys/textfmt"
)

const (
	checkAddress = "check that the base URL is that of an OpenAI-compatible API; most end in /v1"
	maxQuote     = 200
)

// tooLongError marks the refusal of an input that is too long for the model.
type tooLongError struct{ error }

func (e tooLongError) Unwrap() error { return e.error }

// setting returns the full name of one of the endpoint's settings.
func (c *Client) setting(name string) string { return cmp.Or(c.Section, "model") + "." + name }

// failf returns an error whose message starts with the host.
func (c *Client) failf(format string, args ...any) *store.Error {
	return store.Errorf(store.Unavailable, "%s %s", c.Base.Host, fmt.Sprintf(format, args...))
}

// modelError is failf for a failure that another model might not have.
func (c *Client) modelError(format string, args ...any) error {
	return c.failf(format, args...).Hintf("try again, or set %s in cairn's config.yaml to another model", c.setting("name"))
}

// transportError explains a request that got no reply.
func (c *Client) transportError(err error) error {
	if _, network := errors.AsType[*net.OpError](err); !network && errors.Is(err, context.DeadlineExceeded) {
		return c.failf("did not answer within %v", cmp.Or(c.Timeout, defaultTimeout)).
			Hintf("try again, or raise %s in cairn's config.yaml", c.setting("timeout"))
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err // without the URL, whose query may hold a key
	}
	return c.failf("cannot be reached: %s", c.quote(err.Error())).Hintf("check that the server is running, and its address")
}

// statusError explains a reply whose status is not a success.
func (c *Client) statusError(r retry.Reply) error {
	status := strings.TrimSpace(fmt.Sprintf("%d %s", r.Status, http.StatusText(r.Status)))
	if message := errorMessage(r.Body); message != "" {
		status += ": " + c.quote(message)
	}
	err := c.failf("answered %s", status)
	pause, _ := retryAfter(r)
	switch {
	case r.Status/100 == 3:
		return err.Hintf("redirects are not followed; if you trust %s, put it in the base URL", c.quote(r.Header.Get("Location")))
	case r.Status == http.StatusUnauthorized && c.Key == "":
		return err.Hintf("no key was sent; set %s beside the base URL", c.setting("api_key"))
	case r.Status == http.StatusUnauthorized, r.Status == http.StatusForbidden:
		return err.Hintf("check the API key, and that it may use this model")
	case isTooLong(r):
		return err.Hintf("raise the server's context limit, or use another model")
	case r.Status == http.StatusNotFound:
		return err.Hintf("check the model's name and the base URL; most end in /v1")
	case isBusy(r) && pause >= time.Second:
		return err.Hintf("try again in %v", pause.Round(time.Second))
	case isBusy(r):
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

// quote shortens a server's message to one line and masks the key, which some servers echo.
func (c *Client) quote(text string) string {
	if c.Key != "" {
		text = strings.ReplaceAll(text, c.Key, guard.Mask)
	}
	line := []rune(textfmt.OneLine(guard.Redact(text)))
	if len(line) > maxQuote {
		return string(line[:maxQuote]) + "…"
	}
	return string(line)
}
