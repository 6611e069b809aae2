// Package retry is the HTTP client that cairn's model, Honcho and hub clients share. Each gives its own rule for
// which replies are worth another attempt.
package retry

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// Reply is a response whose body has been read.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte // at most MaxBody+1 bytes, so that the caller can tell that it was too long
}

// Client sends a request up to three times. A request that gets no reply is never repeated, since the server may
// have acted on it.
type Client struct {
	Timeout time.Duration // for each attempt
	MaxBody int64

	// Pause says whether to repeat the request after a reply, and how long to wait first. Attempts count from 0.
	Pause func(r Reply, attempt int) (pause time.Duration, again bool)

	// CheckRedirect is as in [http.Client]. If it is nil no redirect is followed, so that the body and the key
	// reach only the host that the user chose.
	CheckRedirect func(req *http.Request, via []*http.Request) error
}

// Do returns the last reply, whatever its status. If the request's context ends during a pause, Do returns the
// reply that caused the pause together with the context's error.
func (c Client) Do(req *http.Request) (Reply, error) {
	if c.CheckRedirect == nil {
		c.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	var (
		last    Reply
		pause   time.Duration
		attempt int
	)
	client := retryablehttp.Client{
		HTTPClient:   &http.Client{Timeout: c.Timeout, CheckRedirect: c.CheckRedirect},
		RetryMax:     2,
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return pause },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		// The body is read here because a rule may depend on it.
		CheckRetry: func(_ context.Context, resp *http.Response, err error) (again bool, _ error) {
			if last, err = c.read(resp, err); err == nil {
				pause, again = c.Pause(last, attempt)
			}
			attempt++
			return again, err
		},
	}
	repeatable, err := retryablehttp.FromRequest(req)
	if err == nil {
		_, err = client.Do(repeatable) //nolint:bodyclose // read closes it
	}
	return last, err
}

func (c Client) read(resp *http.Response, err error) (Reply, error) {
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, c.MaxBody+1))
	if err != nil {
		return Reply{}, err
	}
	return Reply{resp.StatusCode, resp.Header, body}, nil
}
