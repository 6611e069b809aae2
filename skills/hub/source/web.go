package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/guard"
)

// request is one call of a web API.
type request struct {
	url   string
	token string // sent to the host of url, and to no other
	body  any    // if set, it is posted as JSON
}

// do returns the body of a successful reply, after waiting out a short rate limit.
func (r request) do(ctx context.Context) ([]byte, error) {
	const tries, longestWait = 3, 5
	for try := 1; ; try++ {
		reply, data, err := r.send(ctx)
		if err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		if reply.status/100 == 2 {
			return data, nil
		}
		wait, err := strconv.Atoi(reply.header.Get("Retry-After"))
		if !reply.limited() || err != nil || wait > longestWait || try == tries {
			return nil, reply.explain(data)
		}
		select {
		case <-time.After(time.Duration(wait) * time.Second):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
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

type reply struct {
	host   string
	status int
	header http.Header
}

func (r request) send(ctx context.Context) (reply, []byte, error) {
	method, body := http.MethodGet, []byte(nil)
	if r.body != nil {
		var err error
		if body, err = json.Marshal(r.body); err != nil {
			return reply{}, nil, err
		}
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, r.url, bytes.NewReader(body))
	if err != nil {
		return reply{}, nil, store.Errorf(store.BadArguments, "%w", err).Hintf("check the addresses under hub in cairn's settings")
	}
	req.Header.Set("User-Agent", "cairn")
	req.Header.Set("Content-Type", "application/json")
	if r.token != "" {
		req.Header.Set("Authorization", "token "+r.token)
	}
	client := http.Client{Timeout: time.Minute, CheckRedirect: checkRedirect}
	var data []byte
	resp, err := client.Do(req)
	if err == nil {
		defer resp.Body.Close()
		data, err = io.ReadAll(io.LimitReader(resp.Body, maxSkillBytes+1))
	}
	switch {
	case err != nil:
		return reply{}, nil, store.Errorf(store.Unavailable, "cannot reach %s: %w", req.URL.Host, cmp.Or(errors.Unwrap(err), err)).
			Hintf("you may be offline; check your connection, then try again")
	case len(data) > maxSkillBytes:
		return reply{}, nil, store.Errorf(store.TooLong, "%s sent more than a skill may hold", req.URL.Host).Hintf("nothing was taken from it")
	}
	return reply{req.URL.Host, resp.StatusCode, resp.Header}, data, nil
}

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

func (r reply) limited() bool {
	return r.status == http.StatusTooManyRequests || r.status == http.StatusForbidden && r.header.Get("X-Ratelimit-Remaining") == "0"
}

func (r reply) explain(data []byte) error {
	var body struct {
		Message string
		Errors  []struct{ Message string }
		Matches []struct{ OwnerHandle string }
	}
	if json.Unmarshal(data, &body) != nil {
		body.Message = string(data)
	}
	for _, e := range body.Errors {
		body.Message += ": " + e.Message
	}
	said := cmp.Or(guard.Redact(strings.Join(strings.Fields(body.Message), " ")), http.StatusText(r.status))
	switch {
	case r.limited():
		return store.Errorf(store.Unavailable, "%s has rate-limited this address", r.host).Hintf("wait a few minutes, then try again")
	case r.status == http.StatusConflict && len(body.Matches) > 0:
		var owners []string
		for _, m := range body.Matches {
			owners = append(owners, m.OwnerHandle)
		}
		return store.Errorf(store.Ambiguous, "several owners have a skill of that name: %s", strings.Join(owners, ", ")).
			Hintf("write clawhub/OWNER/NAME")
	case r.status == http.StatusNotFound:
		return store.Errorf(store.NotFound, "%s answered 404: %.200s", r.host, said).
			Hintf("check the name; `cairn skills search` gives identifiers")
	}
	return store.Errorf(store.Unavailable, "%s answered %d: %.200s", r.host, r.status, said).Hintf("check your access, or try again later")
}
