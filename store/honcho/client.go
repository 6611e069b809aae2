package honcho

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sys/lazy"
	"cairn/store/sys/retry"
	"cairn/store/sys/textfmt"
)

const (
	maxReply = 32 << 20 // bytes; a full page of the longest conclusions is smaller
	pageSize = 100
	maxPages = 10_000

	statusProxyTimeout = 524 // Cloudflare's 504
)

// errNoReply marks a request that the server may still be processing.
var errNoReply = errors.New("no answer")

// Client calls the Honcho server of one home. It is safe for concurrent use. Any method may fail with Unavailable, or
// with Blocked if the server refuses the key. It follows no redirect, and retries only a request that the server
// refused. Returned text has no keys or escape codes.
type Client struct {
	home     store.Home
	settings Settings
	pauses   [2]time.Duration // before the second and third attempt at a read

	mu      sync.Mutex
	key     string // Hermes may replace it at any time
	secrets *guard.Secrets
}

func newClient(home store.Home, s Settings) *Client {
	pauses := [...]time.Duration{200 * time.Millisecond, 500 * time.Millisecond}
	return &Client{home: home, settings: s, pauses: pauses, key: s.key, secrets: secretsOf(home, s)}
}

// Settings returns the settings that c was opened with.
func (c *Client) Settings() Settings { return c.settings }

// workspace returns the path of something in the workspace.
func (c *Client) workspace(elem ...string) string {
	return "/v3/workspaces/" + c.settings.Workspace + "/" + strings.Join(elem, "/")
}

// call sends body as JSON and decodes the reply into result. Either may be nil.
func (c *Client) call(ctx context.Context, method, path string, body, result any) error {
	key, _ := c.credentials()
	reply, err := c.request(ctx, method, path, key, body)
	if reply.Status == http.StatusUnauthorized {
		if fresh := c.rereadKey(); fresh != key {
			reply, err = c.request(ctx, method, path, fresh, body)
		}
	}
	switch {
	case err != nil && reply.Status == 0: // with a status, ctx ended between attempts, and the status says more
		return c.transportError(ctx, err)
	case reply.Status/100 != 2:
		return c.statusError(reply.Status, reply.Body)
	case len(reply.Body) > maxReply:
		return c.notHoncho("its reply is over 32 MiB")
	case result != nil && json.Unmarshal(reply.Body, result) != nil:
		return c.notHoncho("its reply is not the JSON that was expected")
	}
	return nil
}

func (c *Client) credentials() (key string, secrets *guard.Secrets) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.key, c.secrets
}

// isRead reports whether a request stores nothing and runs no model, so that it is safe to retry.
func isRead(method, path string) bool {
	return method == http.MethodGet || strings.Contains(path, "/list?") || method == http.MethodPost && strings.HasSuffix(path, "/query")
}

// isTransient reports whether a status is one that a busy or restarting server gives.
func isTransient(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusBadGateway || status == http.StatusServiceUnavailable
}

func (c *Client) request(ctx context.Context, method, path, key string, body any) (_ retry.Reply, err error) {
	var payload []byte
	if body != nil {
		if payload, err = json.Marshal(body); err != nil {
			return retry.Reply{}, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.settings.URL+path, bytes.NewReader(payload))
	if err != nil {
		return retry.Reply{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	if u, err := url.Parse(c.settings.address); err == nil {
		request.URL.User = u.User
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	pause := func(r retry.Reply, attempt int) (time.Duration, bool) {
		return c.pauses[min(attempt, 1)], isRead(method, path) && isTransient(r.Status)
	}
	return retry.Client{Timeout: c.settings.timeout, MaxBody: maxReply, Pause: pause}.Do(request)
}

// rereadKey loads a token that Hermes has refreshed. cairn never refreshes it, as that would revoke Hermes's grant.
func (c *Client) rereadKey() string {
	s := Load(c.home)
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.Usable && s.URL == c.settings.URL {
		c.key, c.secrets = s.key, secretsOf(c.home, s, c.key, c.settings.key)
	}
	return c.key
}

// clean removes control characters and masks secrets, for text that is sent or shown.
func (c *Client) clean(text string) string {
	_, secrets := c.credentials()
	masked := secrets.Mask(text)
	if text = printable(masked); text == strings.TrimSpace(masked) {
		return text
	}
	return secrets.Mask(text) // dropping a control character may have joined the parts of one
}

var specialToken = lazy.Regexp(`<\|(endoftext|endofprompt|fim_prefix|fim_middle|fim_suffix)\|>`)

// outgoing is clean for text that is sent. Honcho's tokenizer refuses a text that spells one of its special tokens, so
// those get spaces, which [digest] ignores.
func (c *Client) outgoing(text string) string {
	return specialToken().ReplaceAllString(c.clean(text), "<| $1 |>")
}

// errorText is clean for a server's error message: it is cut to one short line, and even a very short key is masked.
func (c *Client) errorText(text string) string {
	key, _ := c.credentials()
	if text = c.clean(text); key != "" {
		text = strings.ReplaceAll(text, key, guard.Mask)
	}
	return fmt.Sprintf("%.200s", textfmt.OneLine(text))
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

// resource is any object that the server lists.
type resource struct {
	ID string `json:"id"`
}

func (n resource) name() string { return n.ID }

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
			return c.notHoncho("a list has no items")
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
			return c.notHoncho("the pages of a list repeat")
		}
	}
	return c.notHoncho("a list does not end")
}

// create gets or creates the workspace and its two peers. It sends only ids, so it changes no setting.
func (c *Client) create(ctx context.Context) error {
	s := c.settings
	for _, step := range [][2]string{{"/v3/workspaces", s.Workspace}, {c.workspace("peers"), s.Peer}, {c.workspace("peers"), s.AIPeer}} {
		if err := c.call(ctx, http.MethodPost, step[0], resource{step[1]}, nil); err != nil {
			return err
		}
	}
	return nil
}
