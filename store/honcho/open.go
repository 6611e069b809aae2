package honcho

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cairn/store"
)

// plainPeer is the user's peer where nobody has chosen one. Those that Hermes makes up begin with it.
const plainPeer = "user"

// Open returns the client of a home, without contacting anything. It is Unsupported unless Honcho is set up.
func Open(home store.Home) (*Client, error) {
	s := Load(home)
	if !s.SetUp {
		return nil, s.notSetUp()
	}
	return newClient(home, s), nil
}

// Connect is [Open] for a person who has asked for Honcho by name, so usable settings are enough.
// If they do not say which peer is the user, it asks the server, and takes one if there is no doubt,
// with a warning in the client's settings. Such a client only reads.
func Connect(ctx context.Context, home store.Home) (*Client, error) {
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
	if peer := evidentUser(peers, s.AIPeer); peer != "" {
		c.settings.Peer, c.settings.guessed = peer, true
		c.settings.Warnings = append(
			c.settings.Warnings,
			fmt.Sprintf("no peer has been chosen, so you are taken to be %s; `cairn honcho setup --peer NAME` settles it", peer),
		)
	}
	return c, nil
}

// Writable returns why nothing may be changed on the server: ReadOnly, or BadArguments while the
// user's peer is only a guess, since what is written of another person cannot all be taken back.
func (c *Client) Writable() error {
	if err := c.home.Writable(); err != nil || !c.settings.guessed {
		return err
	}
	return store.Errorf(store.BadArguments, "no peer has been chosen as the user, so nothing was changed").
		Hintf("if you are %[1]s, run `cairn honcho setup --peer %[1]s`", c.settings.Peer)
}

// evidentUser returns the only peer that can be the user, or "". One with a name of its own may be
// another person or agent in a shared workspace.
func evidentUser(peers []string, agent string) string {
	peers = slices.DeleteFunc(peers, func(peer string) bool { return peer == agent })
	switch {
	case len(peers) == 0 && agent != plainPeer:
		return plainPeer
	case len(peers) == 1 && validID(peers[0]) && strings.HasPrefix(peers[0]+"-", plainPeer+"-"):
		return peers[0]
	default:
		return ""
	}
}

func (s *Settings) notSetUp() error {
	return store.Errorf(store.Unsupported, "Honcho is not set up: %s", s.Reason).Hintf("run `cairn honcho setup`")
}
