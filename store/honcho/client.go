package honcho

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"cairn/store"
	"cairn/store/guard"
)

const (
	maxReply = 32 << 20 // bytes; a full page of the longest conclusions is smaller
	pageSize = 100
	maxPages = 10_000

	statusProxyTimeout = 524 // Cloudflare's 504
)

// errUnanswered marks a request that the server may still be working on.
var errUnanswered = errors.New("no answer")

// Client is the Honcho of one home. It is safe for concurrent use. Any method may fail with
// Unavailable, or with Blocked if the server refuses the key. It follows no redirect, and repeats a
// request only after the server has refused it. The text that it returns has no keys or escape codes.
type Client struct {
	home     store.Home
	settings Settings
	http     http.Client
	pauses   []time.Duration // before each repeat of a reading

	mu      sync.Mutex
	key     string // Hermes may replace it at any time
	secrets *guard.Secrets
}

func newClient(home store.Home, s Settings) *Client {
	c := &Client{home: home, settings: s, key: s.key, secrets: secretsOf(home, s)}
	c.pauses = []time.Duration{200 * time.Millisecond, 500 * time.Millisecond}
	c.http = http.Client{Timeout: s.timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return c
}

// Settings returns those with which c was opened.
func (c *Client) Settings() Settings { return c.settings }

// workspace returns the path of something in the workspace.
func (c *Client) workspace(elem ...string) string {
	return "/v3/workspaces/" + c.settings.Workspace + "/" + strings.Join(elem, "/")
}

// call sends body, unless it is nil, and decodes the reply into result, unless that is.
func (c *Client) call(ctx context.Context, method, path string, body, result any) error {
	c.mu.Lock()
	key := c.key
	c.mu.Unlock()
	status, reply, err := c.exchange(ctx, method, path, key, body)
	if status == http.StatusUnauthorized {
		if fresh := c.rereadKey(); fresh != key {
			key = fresh
			status, reply, err = c.exchange(ctx, method, path, key, body)
		}
	}
	for _, pause := range c.pauses {
		if !isReading(method, path) || !isPassing(status) || !wait(ctx, pause) {
			break
		}
		status, reply, err = c.exchange(ctx, method, path, key, body)
	}
	switch {
	case err != nil:
		return c.unreachable(ctx, err)
	case status/100 != 2:
		return c.refusal(status, reply)
	case len(reply) > maxReply:
		return c.strange("its reply is over 32 MiB")
	case result != nil && json.Unmarshal(reply, result) != nil:
		return c.strange("its reply is not the JSON that was expected")
	}
	return nil
}

// isReading reports whether a request stores nothing and runs no model, so that it may be repeated.
func isReading(method, path string) bool {
	return method == http.MethodGet || strings.Contains(path, "/list?") || method == http.MethodPost && strings.HasSuffix(path, "/query")
}

// isPassing reports whether a refusal is of the kind that a busy or restarting server gives.
func isPassing(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusBadGateway || status == http.StatusServiceUnavailable
}

// wait reports whether the pause ended before ctx did.
func wait(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

func (c *Client) exchange(ctx context.Context, method, path, key string, body any) (status int, reply []byte, err error) {
	var payload []byte
	if body != nil {
		if payload, err = json.Marshal(body); err != nil {
			return 0, nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.settings.URL+path, bytes.NewReader(payload))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if u, err := url.Parse(c.settings.address); err == nil {
		request.URL.User = u.User
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	return response.StatusCode, reply, err
}

// rereadKey picks up a token that Hermes has refreshed. To refresh it here would revoke Hermes's grant.
func (c *Client) rereadKey() string {
	s := Load(c.home)
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.Usable && s.URL == c.settings.URL {
		c.key, c.secrets = s.key, secretsOf(c.home, s, c.key, c.settings.key)
	}
	return c.key
}

// clean makes text fit to send or to show: printable, and without a secret.
func (c *Client) clean(text string) string {
	c.mu.Lock()
	secrets := c.secrets
	c.mu.Unlock()
	masked := secrets.Mask(text)
	if text = printable(masked); text == strings.TrimSpace(masked) {
		return text
	}
	return secrets.Mask(text) // dropping a control character may have joined the parts of one
}

// brief is clean for part of an error, where even a key that is too short to count as a secret is masked.
func (c *Client) brief(text string) string {
	c.mu.Lock()
	key := c.key
	c.mu.Unlock()
	if text = c.clean(text); key != "" {
		text = strings.ReplaceAll(text, key, guard.Mask)
	}
	return fmt.Sprintf("%.200s", strings.Join(strings.Fields(text), " "))
}

// secretsOf returns the home's secrets with Honcho's keys, which may lie in files outside the home.
func secretsOf(home store.Home, s Settings, earlier ...string) *guard.Secrets {
	secrets := home.Secrets()
	secrets.Add(slices.Concat(s.secrets, earlier)...)
	if u, err := url.Parse(s.address); err == nil {
		password, _ := u.User.Password()
		secrets.Add(password)
	}
	return secrets
}

func printable(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, store.StripEscapes(store.UnixLines(text))))
}

// named is anything that the server lists.
type named struct {
	ID string `json:"id"`
}

func (n named) name() string { return n.ID }

// list visits each item of a paged list once, until visit returns false. What does not exist is empty.
func list[T interface{ name() string }](ctx context.Context, c *Client, path string, body any, visit func(T) bool) error {
	seen := map[string]bool{}
	for number := 1; number <= maxPages; number++ {
		var page struct {
			Items []T
			Pages int
		}
		err := c.call(ctx, http.MethodPost, fmt.Sprintf("%s/list?page=%d&size=%d", path, number, pageSize), body, &page)
		switch {
		case number == 1 && store.Is(err, store.NotFound):
			return nil
		case err != nil:
			return err
		case page.Items == nil:
			return c.strange("a list has no items")
		}
		before := len(seen)
		for _, item := range page.Items {
			if !seen[item.name()] && !visit(item) {
				return nil
			}
			seen[item.name()] = true
		}
		if number >= page.Pages || len(page.Items) == 0 {
			return nil
		}
		if len(seen) == before {
			return c.strange("the pages of a list repeat")
		}
	}
	return c.strange("a list does not end")
}

// create gets or creates the workspace and its two peers. It sends only ids, so it changes no setting.
func (c *Client) create(ctx context.Context) error {
	s := c.settings
	for _, step := range [][2]string{{"/v3/workspaces", s.Workspace}, {c.workspace("peers"), s.Peer}, {c.workspace("peers"), s.AIPeer}} {
		if err := c.call(ctx, http.MethodPost, step[0], named{step[1]}, nil); err != nil {
			return err
		}
	}
	return nil
}
