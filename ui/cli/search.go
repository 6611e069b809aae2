package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"cairn/search"
	"cairn/store"
	"cairn/store/sys/textfmt"
	"cairn/themes"
)

func (c env) searchCommand() *cobra.Command {
	var q search.Query
	var layers []string
	var rebuild, connect bool
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Search memory, daily logs, skills and conversations together",
		Long: "Search every layer at once. keyword finds what has every word of QUERY; semantic ranks by\n" +
			"meaning, offline unless you set up another backend; deep fuses the two.",
		Example: `  cairn search docker network
  cairn search --mode deep "why was the site slow"
  cairn search --layer memory,daily --json backup
  cairn search --rebuild`,
		Args: func(cmd *cobra.Command, args []string) error {
			if connect {
				return cobra.NoArgs(cmd, args)
			}
			if rebuild {
				return nil
			}
			return cobra.MinimumNArgs(1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if connect {
				return c.connectEndpoint(cmd.Context())
			}
			if rebuild {
				if err := c.rebuildIndex(cmd.Context(), c.app.Finder()); err != nil {
					return err
				}
			}
			if len(args) == 0 {
				return c.out.Result(map[string]bool{"rebuilt": true}, "Rebuilt the search index.")
			}
			q.Text = strings.Join(args, " ")
			for _, layer := range layers {
				q.Layers = append(q.Layers, search.Layer(strings.ToLower(strings.TrimSpace(layer))))
			}
			return c.showFound(cmd.Context(), q)
		},
	}
	searchFlags(cmd, &q, 10)
	cmd.Flags().StringSliceVar(&layers, "layer", nil, "search only these `LAYERS`: memory, daily, skills, sessions or engrams")
	cmd.Flags().BoolVar(&rebuild, "rebuild", false, "build the index for semantic and deep again, from nothing")
	cmd.Flags().BoolVar(&connect, "connect", false, "see what the configured embeddings endpoint would be sent, and agree to it")
	cmd.MarkFlagsMutuallyExclusive("connect", "rebuild")
	completeFlag(cmd, "layer", toStrings(search.Layers())...)
	return cmd
}

// seroSearchCommand is searchCommand with the name, flags and defaults of Sero's tool.
func (c env) seroSearchCommand() *cobra.Command {
	var q search.Query
	scope := "all"
	scopes := map[string][]search.Layer{"memory": {search.Memory, search.Daily}, "sessions": {search.Sessions}}
	cmd := &cobra.Command{
		Use:     "memory_search --query TEXT",
		Short:   "Search every layer, in Sero's spelling",
		Example: `  cairn memory_search --query "database choice" --mode deep`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("query") {
				return store.Errorf(store.BadArguments, "there is nothing to look for").Hintf("pass --query TEXT")
			}
			q.Layers = scopes[scope]
			return c.showFound(cmd.Context(), q)
		},
	}
	searchFlags(cmd, &q, 5)
	cmd.Flags().StringVar(&q.Text, "query", "", "look for `TEXT`")
	choiceFlag(cmd, &scope, "scope", "search everything, memory with the daily logs, or conversations", "all", "memory", "sessions")
	return cmd
}

func searchFlags(cmd *cobra.Command, q *search.Query, limit int) {
	q.Mode = search.Keyword
	choiceFlag(cmd, (*string)(&q.Mode), "mode", "search by words, by meaning or by both", toStrings(search.Modes())...)
	cmd.Flags().IntVar(&q.Limit, "limit", limit, "list at most `N` results; 0 is no limit")
}

func toStrings[S ~string](names []S) []string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = string(name)
	}
	return words
}

func (c env) connectEndpoint(ctx context.Context) error {
	if err := c.app.Home().Writable(); err != nil {
		return err
	}
	endpoint, err := search.NewEndpoint(c.app.Home())
	if err != nil {
		return err
	}
	c.out.Announcef("%s", endpoint.Notice())
	if err := c.out.Confirm(ctx, "Send to "+endpoint.Host+" from now on?"); err != nil {
		return err
	}
	if err := endpoint.Allow(ctx); err != nil {
		return err
	}
	return c.out.Result(endpoint, "The modes semantic and deep now use %s at %s.", endpoint.Model, endpoint.Host)
}

func (c env) rebuildIndex(ctx context.Context, finder *search.Finder) error {
	if err := finder.Forget(); err != nil {
		return err
	}
	warnings, err := finder.Index(ctx, c.out.Progress("Indexing"))
	c.out.Warn(warnings...)
	return err
}

func (c env) showFound(ctx context.Context, q search.Query) error {
	q.Progress = c.out.Progress("Indexing")
	found, err := c.app.Search().Find(ctx, q)
	if err != nil {
		return err
	}
	if err := c.out.Styled(found, func() string { return renderFound(found, c.out.Theme(), c.out.Width()) }); err != nil {
		return err
	}
	switch {
	case len(found.Results) > 0:
	case q.Mode == search.Keyword:
		c.out.Notef("Nothing has all those words (%s). Try fewer, or --mode deep to search by meaning too.", found.Backend)
	default:
		c.out.Notef("Nothing found (%s).", found.Backend)
	}
	return nil
}

// renderFound gives each result a heading that says where it is and what found it, and its text on
// one line, which is wrapped if width is not 0.
func renderFound(found search.Results, theme *themes.Theme, width int) string {
	blocks := make([]string, len(found.Results))
	for i, r := range found.Results {
		facts := r.Backend
		if r.MessageID != 0 {
			facts = fmt.Sprintf("%s #%d · %s", r.Ref, r.MessageID, facts)
		}
		if r.Label != "" {
			facts = r.Label + " · " + facts
		}
		heading := theme.Accent.Render(string(r.Layer)) + "  " + theme.Strong.Render(themes.Line(r.Title))
		blocks[i] = renderHit(theme, heading, facts, textfmt.OneLine(r.Text), found.Matcher, width)
	}
	return strings.Join(blocks, "\n")
}
