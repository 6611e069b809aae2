// Package openai is a small client for servers that speak OpenAI's HTTP protocol.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"cairn/store"
)

const (
	attempts       = 3
	firstPause     = 500 * time.Millisecond // doubled for each further attempt
	longestPause   = 30 * time.Second       // a server that asks for more is not waited for
	defaultTimeout = 2 * time.Minute
	largestReply   = 8 << 20
)

// transport follows no redirect, which would take the text and the key to a host that nobody agreed to.
var transport = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Client calls one endpoint. It is safe for concurrent use. Its errors are the context's own, or
// [store.Unavailable]; none of them holds the key.
type Client struct {
	Base    *url.URL      // such as https://api.openai.com/v1
	Key     string        // may be empty
	Timeout time.Duration // for each attempt; two minutes if zero
	Section string        // where cairn's config.yaml sets the endpoint up, for hints; "model" if empty

	// Wait, if set, takes the place of the pause between attempts.
	Wait func(context.Context, time.Duration) error
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// post sends request to a route below the base, and decodes the reply into result. It tries again
// only when the server says that it is busy.
func (c *Client) post(ctx context.Context, route string, request, result any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		r, err := c.send(ctx, route, body)
		if err != nil {
			return err
		}
		if r.status/100 == 2 {
			return c.decode(r.body, result)
		}
		if r.oversized() {
			return oversized{c.refusal(r)}
		}
		pause, asked := r.retryAfter()
		if !asked {
			pause = firstPause << (attempt - 1)
		}
		if !r.busy() || attempt == attempts || pause > longestPause {
			return c.refusal(r)
		}
		if err := c.wait(ctx, pause); err != nil {
			return err
		}
	}
}

func (c *Client) send(ctx context.Context, route string, body []byte) (reply, error) {
	timeout := cmp.Or(c.Timeout, defaultTimeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	r, err := c.exchange(limited, route, body)
	switch {
	case ctx.Err() != nil:
		return reply{}, ctx.Err()
	case err != nil && limited.Err() != nil:
		return reply{}, c.failf("did not answer within %v", timeout).Hintf("try again, or raise %s in cairn's config.yaml", c.setting("timeout"))
	case err != nil:
		if e, ok := errors.AsType[*url.Error](err); ok {
			err = e.Err // without the URL, whose query may hold a key
		}
		return reply{}, c.failf("cannot be reached: %s", c.quote(err.Error())).Hintf("check that the server is running, and its address")
	case len(r.body) > largestReply:
		return reply{}, c.failf("sent a reply of more than %d MiB", largestReply>>20).Hintf(checkAddress)
	}
	return r, nil
}

func (c *Client) exchange(ctx context.Context, route string, body []byte) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Base.JoinPath(route).String(), bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "cairn")
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	response, err := transport.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, largestReply+1))
	return reply{response.StatusCode, response.Header, data}, err
}

func (c *Client) decode(body []byte, result any) error {
	if len(bytes.TrimSpace(body)) == 0 {
		return c.failf("sent an empty reply").Hintf(tryAnother, c.setting("name"))
	}
	// Some gateways report a failure under the status 200.
	if message := errorMessage(body); message != "" {
		return c.failf("reported an error: %s", c.quote(message)).Hintf(tryAnother, c.setting("name"))
	}
	if json.Unmarshal([]byte(store.Decode(body).Text), result) != nil {
		return c.failf("sent a malformed reply: %s", c.quote(string(body))).Hintf(checkAddress)
	}
	return nil
}

func (c *Client) wait(ctx context.Context, pause time.Duration) error {
	if c.Wait != nil {
		return c.Wait(ctx, pause)
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

// oversized reports whether the input was too long for the model, which llama.cpp answers with the
// status of a busy server.
func (r reply) oversized() bool {
	return r.status == http.StatusRequestEntityTooLarge ||
		r.status != http.StatusTooManyRequests && tooLong().MatchString(errorMessage(r.body))
}

// busy reports whether the same request may succeed later.
func (r reply) busy() bool {
	return r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout ||
		r.status >= http.StatusInternalServerError && r.status != http.StatusNotImplemented
}

// retryAfter returns the pause that the server asks for, in seconds or as a date.
func (r reply) retryAfter() (time.Duration, bool) {
	const ceiling = 1e9 // seconds that still fit a Duration
	value := r.header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, ceiling) * float64(time.Second)), true
	}
	at, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	// The server's own clock, where it gives it, is the one that the date was set by.
	now, err := http.ParseTime(r.header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(0, at.Sub(now)), true
}
