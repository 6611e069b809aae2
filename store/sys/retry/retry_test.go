package retry_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"cairn/store/sys/retry"
)

// post sends "hello" to a server that runs handler, and returns the number of requests that arrived.
func post(ctx context.Context, t *testing.T, c retry.Client, handler http.HandlerFunc) (retry.Reply, int32, error) {
	t.Helper()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	}))
	defer server.Close()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, strings.NewReader("hello"))
	if err != nil {
		t.Fatal(err)
	}
	reply, err := c.Do(req)
	return reply, requests.Load(), err
}

func always(retry.Reply, int) (time.Duration, bool) { return 0, true }

func echoBusy(w http.ResponseWriter, r *http.Request) {
	w.WriteHeader(http.StatusServiceUnavailable)
	_, _ = io.Copy(w, r.Body)
}

func TestResendsTheBodyAndReturnsTheThirdReply(t *testing.T) {
	reply, requests, err := post(t.Context(), t, retry.Client{MaxBody: 3, Pause: always}, echoBusy)
	if err != nil || requests != 3 || reply.Status != http.StatusServiceUnavailable || string(reply.Body) != "hell" {
		t.Errorf("got %+v, %v after %d requests", reply, err, requests)
	}
}

func TestDroppedConnectionIsNotRetried(t *testing.T) {
	_, requests, err := post(t.Context(), t, retry.Client{Pause: always}, func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler)
	})
	if err == nil || requests != 1 {
		t.Errorf("got %v after %d requests", err, requests)
	}
}

func TestCancelDuringPauseReturnsTheLastReply(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reply, requests, err := post(ctx, t, retry.Client{Pause: func(retry.Reply, int) (time.Duration, bool) {
		cancel()
		return time.Hour, true
	}}, echoBusy)
	if !errors.Is(err, context.Canceled) || requests != 1 || reply.Status != http.StatusServiceUnavailable {
		t.Errorf("got %+v, %v after %d requests", reply, err, requests)
	}
}
