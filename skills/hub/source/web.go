package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sys/retry"
	"cairn/store/sys/textfmt"
)

// request is one call of a web API.
type request struct {
	url   string
	token string // sent to the host of url, and to no other
	body  any    // if set, it is posted as JSON
}

// do returns the body of a successful reply, after waiting out a short rate limit.
func (r request) do(ctx context.Context) (_ []byte, err error) {
	method, body := http.MethodGet, []byte(nil)
	if r.body != nil {
		if body, err = json.Marshal(r.body); err != nil {
			return nil, err
		}
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, r.url, bytes.NewReader(body))
	if err != nil {
		return nil, store.Errorf(store.BadArguments, "%w", err).Hintf("check the addresses under hub in cairn's settings")
	}
	req.Header.Set("User-Agent", "cairn")
	req.Header.Set("Content-Type", "application/json")
	if r.token != "" {
		req.Header.Set("Authorization", "token "+r.token)
	}
	reply, err := retry.Client{Timeout: time.Minute, MaxBody: maxSkillBytes, Pause: rateLimitPause, CheckRedirect: checkRedirect}.Do(req)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, store.Errorf(store.Unavailable, "cannot reach %s: %w", req.URL.Host, cmp.Or(errors.Unwrap(err), err)).
			Hintf("you may be offline; check your connection, then try again")
	case len(reply.Body) > maxSkillBytes:
		return nil, store.Errorf(store.TooLong, "%s sent more than a skill may hold", req.URL.Host).Hintf("nothing was taken from it")
	case reply.Status/100 != 2:
		return nil, statusError(req.URL.Host, reply)
	}
	return reply.Body, nil
}

// rateLimitPause is the retry rule: try again only after a rate limit that ends within five seconds.
func rateLimitPause(r retry.Reply, _ int) (time.Duration, bool) {
	seconds, err := strconv.Atoi(r.Header.Get("Retry-After"))
	return time.Duration(seconds) * time.Second, isRateLimit(r) && err == nil && seconds <= 5
}

func (r request) decode(ctx context.Context, into any) error {
	data, err := r.do(ctx)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return store.Errorf(store.Unavailable, "%s did not answer with the JSON expected: %w", r.url, err).
			Hintf("check the address, or try again later")
	}
	return nil
}

// checkRedirect follows up to five redirects, never from https to http, and keeps the token from other hosts.
func checkRedirect(req *http.Request, via []*http.Request) error {
	first := via[0].URL
	if len(via) > 5 || first.Scheme == "https" && req.URL.Scheme != "https" {
		return errors.New("it redirects too often, or away from https")
	}
	if req.URL.Host != first.Host {
		req.Header.Del("Authorization")
	}
	return nil
}

func isRateLimit(r retry.Reply) bool {
	return r.Status == http.StatusTooManyRequests || r.Status == http.StatusForbidden && r.Header.Get("X-Ratelimit-Remaining") == "0"
}

func statusError(host string, r retry.Reply) error {
	var body struct {
		Message string
		Errors  []struct{ Message string }
		Matches []struct{ OwnerHandle string }
	}
	if json.Unmarshal(r.Body, &body) != nil {
		body.Message = string(r.Body)
	}
	for _, e := range body.Errors {
		body.Message += ": " + e.Message
	}
	message := cmp.Or(guard.Redact(textfmt.OneLine(body.Message)), http.StatusText(r.Status))
	switch {
	case isRateLimit(r):
		return store.Errorf(store.Unavailable, "%s has rate-limited this address", host).Hintf("wait a few minutes, then try again")
	case r.Status == http.StatusConflict && len(body.Matches) > 0:
		var owners []string
		for _, m := range body.Matches {
			owners = append(owners, m.OwnerHandle)
		}
		return store.Errorf(store.Ambiguous, "several owners have a skill of that name: %s", strings.Join(owners, ", ")).
			Hintf("write clawhub/OWNER/NAME")
	case r.Status == http.StatusNotFound:
		return store.Errorf(store.NotFound, "%s answered 404: %.200s", host, message).
			Hintf("check the name; `cairn skills search` gives identifiers")
	}
	return store.Errorf(store.Unavailable, "%s answered %d: %.200s", host, r.Status, message).Hintf("check your access, or try again later")
}
