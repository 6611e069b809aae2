package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/honcho"
	"cairn/ui/internal/term"
)

// maxKey is more bytes than any key has.
const maxKey = 16 << 10

func (h honchoGroup) setup() *cobra.Command {
	var given honcho.Choices
	var readKey bool
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Turn Honcho on, reusing Hermes's settings",
		Long: `Turn Honcho on. Whatever you do not choose follows Hermes's settings, which are never changed.
A key comes from Hermes, from --key-stdin, or with --url from HONCHO_API_KEY.`,
		Example: `  cairn honcho setup
  cairn honcho setup --url https://honcho.example.org --peer me --key-stdin`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			ctx, home := cmd.Context(), h.app.Home()
			if err := cmp.Or(honcho.Supported(home), home.Writable()); err != nil {
				return err
			}
			if readKey || h.canAsk() && given.URL == "" && honcho.Load(home).URL == "" {
				if err := h.askForServer(ctx, &given, readKey); err != nil {
					return err
				}
			}
			if _, err := honcho.Setup(home, given); err != nil {
				return err
			}
			status := honcho.Check(ctx, home)
			if status.Peer == "" && h.canAsk() {
				if status, err = h.pickPeer(ctx, status); err != nil {
					return err
				}
			}
			return h.printStatus(status)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&given.URL, "url", "", "use the server at `URL`")
	flags.StringVar(&given.URL, "base-url", "", "the same as --url `URL`")
	flags.StringVar(&given.Workspace, "workspace", "", "use the workspace `NAME`")
	flags.StringVar(&given.Peer, "peer", "", "take the peer `NAME` for the user")
	flags.StringVar(&given.AIPeer, "ai-peer", "", "take the peer `NAME` for the agent")
	flags.StringVar(&given.RecallMode, "recall-mode", "", "`MODE` hybrid or context puts the card in the context; tools does not")
	flags.BoolVar(&readKey, "key-stdin", false, "read the key from standard input, unseen on a terminal")
	cmd.MarkFlagsMutuallyExclusive("url", "base-url")
	return cmd
}

func (h honchoGroup) canAsk() bool {
	return !h.out.Yes && !h.out.JSON && term.Is(h.out.In) && term.Is(h.out.Err)
}

// askForServer reads the key from standard input if keyOnStdin is set. Otherwise it asks for an address and a key.
func (h honchoGroup) askForServer(ctx context.Context, given *honcho.Choices, keyOnStdin bool) (err error) {
	if !keyOnStdin {
		fmt.Fprint(h.out.Err, "Address of your Honcho server (enter for the hosted service): ")
		if given.URL, err = h.out.Line(ctx); err != nil {
			return err
		}
	}
	if term.Is(h.out.In) {
		given.Key, err = h.out.Secret(ctx, "Key")
	} else {
		var piped []byte
		piped, err = readAtMost(h.out.Input(ctx), maxKey, "the key")
		given.Key = store.Decode(piped).Text
	}
	if given.Key = strings.TrimSpace(given.Key); err == nil && keyOnStdin && given.Key == "" {
		return store.Errorf(store.BadArguments, "standard input held no key").Hintf("pipe the key in, or leave out --key-stdin")
	}
	return err
}

// pickPeer asks which peer is the user, since Hermes may have made one for each session.
func (h honchoGroup) pickPeer(ctx context.Context, status honcho.Status) (honcho.Status, error) {
	peers := slices.DeleteFunc(slices.Clone(status.Peers), func(peer string) bool { return peer == status.AIPeer })
	for i, peer := range peers {
		h.out.Notef("%3d  %s", i+1, peer)
	}
	fmt.Fprint(h.out.Err, "Which peer are you? Give a number or a name (enter to choose later): ")
	peer, err := h.out.Line(ctx)
	if err != nil || peer == "" {
		return status, err
	}
	if n, err := strconv.Atoi(peer); err == nil && n >= 1 && n <= len(peers) {
		peer = peers[n-1]
	}
	if _, err := honcho.Setup(h.app.Home(), honcho.Choices{Peer: peer}); err != nil {
		return status, err
	}
	return honcho.Check(ctx, h.app.Home()), nil
}

func (h honchoGroup) status() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the settings, and fail if their server does not answer",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := honcho.Supported(h.app.Home()); err != nil {
				return err
			}
			status := honcho.Check(cmd.Context(), h.app.Home())
			if err := h.printStatus(status); err != nil || status.Problem == nil {
				return err
			}
			return exitStatus(statusFailed)
		},
	}
}

func (h honchoGroup) printStatus(s honcho.Status) error {
	return h.out.Text(s, func(w io.Writer) {
		row := func(name, value string) {
			if value != "" {
				fmt.Fprintf(w, "%-10s %s\n", name, value)
			}
		}
		state, setup := "is set up", h.out.NextStep("`cairn honcho setup`")
		if !s.SetUp {
			state = "has settings"
		}
		switch {
		case !s.Usable:
			fmt.Fprintf(w, "Honcho is not set up: %s.\nNext: run %s.\n", s.Reason, setup)
		case s.Problem != nil:
			fmt.Fprintf(w, "Honcho %s, but is not working: %s.\nNext: %s.\n", state, s.Problem.Message, h.out.NextStep(s.Problem.Hint))
		default:
			fmt.Fprintf(w, "Honcho %s, and the server answers.\n", state)
		}
		if s.Usable && !s.SetUp {
			fmt.Fprintf(w, "Only the honcho commands use it; %s adds it to the context and the Memory tab.\n", setup)
		}
		if s.URL == "" {
			return
		}
		fmt.Fprintln(w)
		row("Server", s.URL)
		row("Workspace", s.Workspace)
		row("User", cmp.Or(s.Peer, "not chosen; run `cairn honcho setup --peer NAME`"))
		row("Agent", s.AIPeer)
		row("Recall", s.RecallMode)
		row("Key from", cmp.Or(s.KeySource, "nowhere: none is sent"))
		row("Hermes's", s.File)
		row("cairn's", s.OwnFile)
		row("Peers", strings.Join(s.Peers, ", "))
		if s.Pending > 0 {
			row("Queued", strconv.Itoa(s.Pending))
		}
	})
}
