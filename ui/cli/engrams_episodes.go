package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/plur"
	"cairn/themes"
)

// linkedEpisode is an episode with the name of its conversation, which is null if this home lacks it.
type linkedEpisode struct {
	plur.Episode
	SessionTitle *string `json:"session_title"`
}

func (g *engramsGroup) episodes() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:     "episodes [QUERY]",
		Short:   "Show what the agents noted of their work, newest first",
		Example: "  cairn engrams episodes checkout",
		RunE: g.run(func(cmd *cobra.Command, engrams *plur.Store, args []string) error {
			if limit < 0 {
				return negativeLimit()
			}
			timeline, err := engrams.Episodes(strings.Join(args, " "))
			if err != nil {
				return err
			}
			g.out.Warn(timeline.Warnings...)
			switch found := len(timeline.Episodes); {
			case found == 0:
				g.out.Notef("No episodes to show; 'cairn engrams capture SUMMARY' adds one.")
			case limit > 0 && found > limit:
				g.out.Notef("These are the newest %d of %d; --limit 0 shows all.", limit, found)
				timeline.Episodes = timeline.Episodes[:limit]
			}
			return g.showEpisodes(cmd.Context(), timeline.Episodes...)
		}),
	}
	cmd.Flags().IntVar(&limit, "limit", 0, "at most `N` episodes")
	return cmd
}

func (g *engramsGroup) capture() *cobra.Command {
	var episode plur.Episode
	cmd := &cobra.Command{
		Use:     "capture SUMMARY",
		Short:   "Note an episode",
		Example: `  cairn engrams capture "Fixed the checkout timeout." --session 20260301_091523_a1b2c3`,
		Args:    cobra.MinimumNArgs(1),
		RunE: g.run(func(cmd *cobra.Command, engrams *plur.Store, args []string) error {
			episode.Summary = strings.Join(args, " ")
			captured, err := engrams.Capture(cmd.Context(), episode)
			if err != nil {
				return err
			}
			return g.showEpisodes(cmd.Context(), captured)
		}),
	}
	cmd.Flags().StringVar(&episode.SessionID, "session", "", "link it to the conversation `ID`")
	cmd.Flags().StringVar(&episode.Agent, "agent", "", "note it as the agent `NAME`'s")
	cmd.Flags().StringVar(&episode.Channel, "channel", "", "note that it happened in `CHANNEL`, such as cli")
	cmd.Flags().StringSliceVar(&episode.Tags, "tags", nil, "give it the tags `A,B`")
	return cmd
}

func (g *engramsGroup) showEpisodes(ctx context.Context, episodes ...plur.Episode) error {
	linked, blocks := make([]linkedEpisode, len(episodes)), make([]string, len(episodes))
	theme, width := g.out.Theme(), g.out.Width()
	for i, e := range episodes {
		linked[i] = linkedEpisode{e, g.conversationName(ctx, e.SessionID)}
		blocks[i] = episodeBlock(theme, linked[i], width)
	}
	return g.out.Styled(map[string]any{"episodes": linked}, func() string { return g.joinBlocks(blocks) })
}

// conversationName gives nil unless this home has a session with exactly that id.
func (g *engramsGroup) conversationName(ctx context.Context, id string) *string {
	if id == "" {
		return nil
	}
	ends, _, err := g.app.Sessions().HeadAndTail(ctx, id, 0, 0)
	if err != nil && !store.Is(err, store.NotFound) && !store.Is(err, store.Ambiguous) {
		g.out.Warn("episodes are shown without their conversations: " + err.Error())
	}
	if err != nil || ends.Session.ID != id {
		return nil
	}
	return new(ends.Session.Name())
}

func episodeBlock(theme *themes.Theme, e linkedEpisode, width int) string {
	when := "undated"
	if e.Time != nil {
		when = e.Time.Local().Format("2006-01-02 15:04")
	}
	facts := []string{e.Agent, e.Channel, e.SessionID}
	if e.SessionTitle != nil {
		facts = append(facts, "“"+*e.SessionTitle+"”")
	}
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	heading := strings.TrimSpace(theme.Accent.Render(when) + "  " + theme.Muted.Render(themes.Line(strings.Join(facts, " · "))))
	if width == 0 {
		return heading + "  " + themes.Line(e.Summary) + "\n"
	}
	return ansi.Wordwrap(heading, width, "") + "\n" + indentWrapped(e.Summary, width)
}
