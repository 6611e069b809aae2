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
	"slices"
	"strconv"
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

// invalidError marks the refusal of a request for what it holds, for any other reason.
type invalidError struct{ error }

func (e invalidError) Unwrap() error { return e.error }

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
	if message := readFault(r.Body).message; message != "" {
		status += ": " + c.quote(message)
	}
	err := c.failf("answered %s", status)
	pause, _ := retryAfter(r)
	switch {
	case r.Status/100 == 3:
		return err.Hintf("redirects are not followed; if you trust %s, put it in the base URL", c.quote(r.Header.Get("Location")))
	case isOutOfCredit(r):
		return err.Hintf("the account has no credit or quota left; add some, or use another provider")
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

// fault is what the body of a reply says went wrong. It is zero if nothing did.
type fault struct {
	message string
	codes   []string // its code and its type, each a name or a number
}

// readFault finds the error in a body. That is a string or an object, at the top or in the first choice, and Gemini
// wraps the whole in a list.
func readFault(body []byte) (f fault) {
	type failed struct{ Error any }
	var reply struct {
		failed
		Choices []failed
	}
	var list []failed
	if json.Unmarshal(body, &reply) != nil && json.Unmarshal(body, &list) == nil && len(list) > 0 {
		reply.failed = list[0]
	}
	if reply.Error == nil && len(reply.Choices) > 0 {
		reply.failed = reply.Choices[0]
	}
	plain, _ := reply.Error.(string)
	details, _ := reply.Error.(map[string]any)
	message, _ := details["message"].(string)
	for _, key := range []string{"code", "type"} {
		if code := fmt.Sprint(details[key]); details[key] != nil && code != "" && code != "0" {
			f.codes = append(f.codes, code)
		}
	}
	f.message = cmp.Or(plain, message, strings.Join(f.codes, " "))
	return f
}

// withBodyStatus returns r with the status that the error in its body gives. A gateway that has already sent 200 has
// no other way to report it.
func withBodyStatus(r retry.Reply) retry.Reply {
	if r.Status/100 != 2 {
		return r
	}
	if isOutOfCredit(r) {
		r.Status = http.StatusPaymentRequired
	}
	for _, code := range readFault(r.Body).codes {
		if status, _ := strconv.Atoi(code); status >= 400 && status < 600 {
			r.Status = status
		}
	}
	return r
}

// isOutOfCredit reports whether the account's quota is used up, which no wait cures although the status is often 429.
func isOutOfCredit(r retry.Reply) bool {
	return r.Status == http.StatusPaymentRequired || slices.ContainsFunc(readFault(r.Body).codes, func(code string) bool {
		return code == "insufficient_quota" || code == "exceeded_current_quota_error"
	})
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
