package honcho

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"cairn/store"
)

// defaultPeer is the user's peer if none was chosen. The peer names that Hermes generates begin with it.
const defaultPeer = "user"

// Supported returns an Unsupported error if the home's agent cannot use Honcho.
func Supported(home store.Home) error {
	return home.Supports("Honcho memory", "choose an agent that has it, with --agent")
}

// Open returns the client of a home, without contacting anything. It is Unsupported unless Honcho is set up.
func Open(home store.Home) (*Client, error) {
	s := Load(home)
	if !s.SetUp {
		return nil, cmp.Or(Supported(home), s.notSetUp())
	}
	return newClient(home, s), nil
}

// Connect is [Open] for an explicit Honcho command, for which usable settings are enough. If they name no user peer,
// it lists the server's peers and picks the only candidate, with a warning in the client's settings. Such a client is
// read-only.
func Connect(ctx context.Context, home store.Home) (*Client, error) {
	if err := Supported(home); err != nil {
		return nil, err
	}
	s := Load(home)
	if !s.Usable {
		return nil, s.notSetUp()
	}
	c := newClient(home, s)
	if s.Peer != "" {
		return c, nil
	}
	peers, err := c.peers(ctx)
	if err != nil {
		return nil, err
	}
	if peer := guessUserPeer(peers, s.AIPeer); peer != "" {
		c.settings.Peer, c.settings.guessed = peer, true
		warning := fmt.Sprintf("no peer has been chosen, so you are taken to be %s; `cairn honcho setup --peer NAME` settles it", peer)
		c.settings.Warnings = append(c.settings.Warnings, warning)
	}
	return c, nil
}

// Writable returns an error if the server must not be changed: ReadOnly, or BadArguments while the user's peer is a
// guess, since writes about the wrong person cannot all be undone.
func (c *Client) Writable() error {
	if err := c.home.Writable(); err != nil || !c.settings.guessed {
		return err
	}
	return store.Errorf(store.BadArguments, "no peer has been chosen as the user, so nothing was changed").
		Hintf("if you are %[1]s, run `cairn honcho setup --peer %[1]s`", c.settings.Peer)
}

// guessUserPeer returns the only peer that can be the user, or "". A peer with a custom name may be another person or
// agent in a shared workspace.
func guessUserPeer(peers []string, agent string) string {
	peers = slices.DeleteFunc(peers, func(peer string) bool { return peer == agent })
	switch {
	case len(peers) == 0 && agent != defaultPeer:
		return defaultPeer
	case len(peers) == 1 && validID(peers[0]) && strings.HasPrefix(peers[0]+"-", defaultPeer+"-"):
		return peers[0]
	default:
		return ""
	}
}

func (s *Settings) notSetUp() error {
	return store.Errorf(store.Unsupported, "Honcho is not set up: %s", s.Reason).Hintf("run `cairn honcho setup`")
}
