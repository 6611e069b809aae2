package honcho

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"cairn/store"
)

const (
	statusTimeout = 5 * time.Second
	maxPeers      = 1000
)

// Status is a home's settings and the state of their server.
type Status struct {
	Settings
	Reachable bool         `json:"reachable"` // the server answered, and took the key
	Problem   *store.Error `json:"problem"`   // why it did not, if it was asked
	Peers     []string     `json:"peers"`     // of the workspace
	Pending   int          `json:"pending"`   // units of work from which conclusions are still to be drawn
}

// Check queries the server's state, for at most five seconds and only if the settings are usable. It creates nothing.
// A failure is reported in the result.
func Check(ctx context.Context, home store.Home) Status {
	status := Status{Settings: Load(home), Peers: []string{}}
	if !status.Usable {
		return status
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	if err := newClient(home, status.Settings).check(ctx, &status); err != nil {
		status.Problem = store.Explain(err)
		return status
	}
	status.Reachable = true
	return status
}

func (c *Client) check(ctx context.Context, status *Status) error {
	peers, err := c.peers(ctx)
	if store.Is(err, store.Blocked) || store.Is(err, store.BadArguments) { // a key may be limited to one peer
		if _, cardErr := c.Cards(ctx); cardErr == nil {
			return nil
		}
	}
	if err != nil {
		return err
	}
	if status.Peers = peers; len(peers) == 0 {
		if err := c.verifyIsHoncho(ctx); err != nil {
			return err
		}
	}
	if status.Peer != "" && len(peers) < maxPeers && !slices.Contains(peers, status.Peer) {
		status.Warnings = append(status.Warnings, fmt.Sprintf("the workspace %s has no peer %s yet", status.Workspace, status.Peer))
	}
	var queue struct {
		Pending int `json:"pending_work_units"`
	}
	if len(peers) > 0 && c.call(ctx, http.MethodGet, c.workspace("queue", "status"), nil, &queue) == nil { // a narrow key may not see it
		status.Pending = queue.Pending
	}
	return nil
}

// verifyIsHoncho tells an empty workspace from a server that is not Honcho. /health alone is not enough, since a proxy
// may forward only /v3.
func (c *Client) verifyIsHoncho(ctx context.Context) error {
	err := c.call(ctx, http.MethodGet, "/health", nil, nil)
	if err == nil || c.call(ctx, http.MethodPost, c.workspace("peers", "list?page=1&size=1"), struct{}{}, nil) == nil {
		return nil
	}
	if store.Is(err, store.NotFound) {
		return c.notHoncho("it has neither /health nor the workspace")
	}
	return err
}

func (c *Client) peers(ctx context.Context) ([]string, error) {
	peers := []string{}
	err := list(ctx, c, c.workspace("peers"), struct{}{}, func(peer resource) bool {
		peers = append(peers, c.clean(peer.ID))
		return len(peers) < maxPeers
	})
	return peers, err
}
