// Package openai is a small client for servers that speak OpenAI's HTTP protocol.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"cairn/store"
	"cairn/store/sys/retry"
)

const (
	firstPause     = 500 * time.Millisecond // doubled for each further attempt
	maxPause       = 30 * time.Second       // a server that asks for more is not waited for
	defaultTimeout = 2 * time.Minute
	maxReply       = 8 << 20
)

// Client calls one endpoint. It is safe for concurrent use. Its errors are the context's own, or
// [store.Unavailable]; none of them holds the key.
type Client struct {
	Base    *url.URL      // such as https://api.openai.com/v1
	Key     string        // may be empty
	Timeout time.Duration // for each attempt; two minutes if zero
	Section string        // where cairn's config.yaml sets the endpoint up, for hints; "model" if empty

	adjustPause func(time.Duration) time.Duration // lets tests skip the pauses
}

// post sends request to a route below the base URL, and decodes the reply into result.
func (c *Client) post(ctx context.Context, route string, request, result any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Base.JoinPath(route).String(), bytes.NewReader(body))
	if err != nil {
		return c.transportError(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "cairn")
	if c.Key != "" {
		req.Header.Set("Authorization", "Bearer "+c.Key)
	}
	r, err := retry.Client{Timeout: cmp.Or(c.Timeout, defaultTimeout), MaxBody: maxReply, Pause: c.pause}.Do(req)
	switch r = withBodyStatus(r); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return c.transportError(err)
	case len(r.Body) > maxReply:
		return c.failf("sent a reply of more than %d MiB", maxReply>>20).Hintf(checkAddress)
	case r.Status/100 == 2:
		return c.decode(r.Body, result)
	case isTooLong(r):
		return tooLongError{c.statusError(r)}
	case r.Status == http.StatusBadRequest, r.Status == http.StatusUnprocessableEntity:
		return invalidError{c.statusError(r)}
	}
	return c.statusError(r)
}

// pause is the retry rule: try again only when the server says that it is busy, and does not ask for too long a wait.
func (c *Client) pause(r retry.Reply, attempt int) (time.Duration, bool) {
	r = withBodyStatus(r)
	pause, asked := retryAfter(r)
	if !asked {
		pause = firstPause << attempt
	}
	again := isBusy(r) && !isTooLong(r) && !isOutOfCredit(r) && pause <= maxPause && len(r.Body) <= maxReply
	if again && c.adjustPause != nil {
		pause = c.adjustPause(pause)
	}
	return pause, again
}

func (c *Client) decode(body []byte, result any) error {
	if len(bytes.TrimSpace(body)) == 0 {
		return c.modelError("sent an empty reply")
	}
	// Some gateways report a failure under the status 200.
	if message := readFault(body).message; message != "" {
		return c.modelError("reported an error: %s", c.quote(message))
	}
	if json.Unmarshal([]byte(store.Decode(body).Text), result) != nil {
		return c.failf("sent a malformed reply: %s", c.quote(string(body))).Hintf(checkAddress)
	}
	return nil
}

// isTooLong reports whether the input was too long for the model, which llama.cpp answers with the
// status of a busy server.
func isTooLong(r retry.Reply) bool {
	return r.Status == http.StatusRequestEntityTooLarge ||
		r.Status != http.StatusTooManyRequests && tooLongPattern().MatchString(readFault(r.Body).message)
}

// isBusy reports whether the same request may succeed later.
func isBusy(r retry.Reply) bool {
	return r.Status == http.StatusTooManyRequests || r.Status == http.StatusRequestTimeout ||
		r.Status >= http.StatusInternalServerError && r.Status != http.StatusNotImplemented
}

// retryAfter returns the pause that the server asks for, in seconds or as a date.
func retryAfter(r retry.Reply) (time.Duration, bool) {
	const ceiling = 1e9 // seconds that still fit a Duration
	value := r.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, ceiling) * float64(time.Second)), true
	}
	at, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	// Prefer the server's clock, since the date was set by it.
	now, err := http.ParseTime(r.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(0, at.Sub(now)), true
}
