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
	statusWait = 5 * time.Second
	maxPeers   = 1000
)

// Status is a home's settings, and what their server says.
type Status struct {
	Settings
	Reachable bool         `json:"reachable"` // the server answered, and took the key
	Problem   *store.Error `json:"problem"`   // why it did not, if it was asked
	Peers     []string     `json:"peers"`     // of the workspace
	Pending   int          `json:"pending"`   // units of work from which conclusions are still to be drawn
}

// Check asks the server how it is, for at most five seconds and only if Honcho is set up. It creates
// nothing. A failure is part of the result.
func Check(ctx context.Context, home store.Home) Status {
	status := Status{Settings: Load(home), Peers: []string{}}
	if !status.SetUp {
		return status
	}
	ctx, cancel := context.WithTimeout(ctx, statusWait)
	defer cancel()
	if err := newClient(home, status.Settings).check(ctx, &status); err != nil {
		status.Problem = store.Explain(err)
		return status
	}
	status.Reachable = true
	if status.Peer != "" && len(status.Peers) < maxPeers && !slices.Contains(status.Peers, status.Peer) {
		status.Warnings = append(status.Warnings, fmt.Sprintf("the workspace %s has no peer %s yet", status.Workspace, status.Peer))
	}
	return status
}

func (c *Client) check(ctx context.Context, status *Status) error {
	err := list(ctx, c, c.workspace("peers"), struct{}{}, func(peer named) bool {
		status.Peers = append(status.Peers, c.clean(peer.ID))
		return len(status.Peers) < maxPeers
	})
	if err != nil {
		return err
	}
	if len(status.Peers) == 0 { // a new workspace, or a server that is not Honcho
		return c.call(ctx, http.MethodGet, "/health", nil, nil)
	}
	var queue struct {
		Pending int `json:"pending_work_units"`
	}
	if c.call(ctx, http.MethodGet, c.workspace("queue", "status"), nil, &queue) == nil { // a narrow key may not see it
		status.Pending = queue.Pending
	}
	return nil
}
