package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/human"
	"cairn/store/model"
	"cairn/store/sessions"
	"cairn/store/sys/textfmt"
	"cairn/themes"
)

func (c env) sessionsSearch() *cobra.Command {
	var q sessions.Query
	var withSummary bool
	order := string(sessions.Best)
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Find messages in past conversations",
		Long: "Find the titles and messages that hold every word of QUERY, in any case and with or without accents.\n" +
			"It may use \"a phrase\", OR, NOT and prefix*, and any other punctuation is taken as text.\n" +
			"A word with no whole-word hit is tried as a substring. If no message has every word, the search widens.",
		Example: `  cairn sessions search '"refresh token" OR jwt'
  cairn sessions search 'deploy*' --role user --since 2w --sort newest
  cairn sessions search -- --force`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			q.Text, q.Sort, q.Project = strings.Join(args, " "), sessions.Order(order), c.app.ProjectFilter()
			if !q.Until.IsZero() && q.Since.After(q.Until) {
				return store.Errorf(store.BadArguments, "--since is later than --until").
					Hintf("swap them: the longer age, or the earlier date, goes with --since")
			}
			results, err := c.app.AllSessions().Search(cmd.Context(), q)
			if err != nil {
				return err
			}
			if withSummary {
				err = c.showSummarized(cmd.Context(), q.Text, results)
			} else {
				err = c.out.Styled(results, func() string { return c.renderHits(cmd.Context(), results) })
			}
			if err != nil {
				return err
			}
			if len(results.Hits) == 0 {
				c.out.Notef("No hits. %s", widerSearch(q, c.app.Sessions().Indexed()))
				if step := c.lookElsewhere(); step != "" {
					c.out.Notef("%s.", step)
				}
			} else if results.More && c.out.Width() > 0 {
				c.out.Notef("There are more; --limit 0 lists them all.")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&q.Source, "source", "", "only conversations from `SOURCE`, such as cli, telegram or cron")
	choiceFlag(cmd, &q.Role, "role", "only messages with this role", sessions.User, sessions.Assistant, sessions.Tool, sessions.System)
	flags.Func("since", "only messages from `T` on: a date, a time, yesterday or an age such as 3d", setTime(&q.Since, human.Time))
	flags.Func("until", "only messages up to `T`; a date takes in its whole day", setTime(&q.Until, human.Until))
	choiceFlag(cmd, &order, "sort", "put first the best match, or the last written", string(sessions.Best), string(sessions.Newest))
	flags.IntVar(&q.Limit, "limit", 20, "list at most `N` hits; 0 is no limit")
	flags.BoolVar(&q.All, "all", false, "list every matching message in plain BM25 order, subagents' too; no titles, no widening")
	flags.BoolVar(&withSummary, "summarize", false, "also have a model summarise the passages, citing their conversations")
	return cmd
}

// widerSearch says how a search that found nothing might find more.
func widerSearch(q sessions.Query, indexed bool) string {
	switch {
	case q.Source != "" || q.Role != "" || !q.Since.IsZero() || !q.Until.IsZero():
		return "Try again without --source, --role, --since and --until."
	case q.Project != "":
		return "Try again without --project."
	case !q.All && !indexed:
		return "Try other words or word*; --all adds the work of tools and subagents."
	default:
		return "Try fewer words, OR or word*."
	}
}

// renderHits gives each hit a heading, with the ids that `sessions show` takes, and its snippet.
func (c env) renderHits(ctx context.Context, results sessions.Results) string {
	theme, width := c.out.Theme(), c.out.Width()
	blocks := make([]string, len(results.Hits))
	for i, hit := range results.Hits {
		id := c.app.AllSessions().DB(hit.Origin).ShortID(ctx, hit.SessionID)
		facts := fmt.Sprintf(
			"%s #%d · %s · %s · %s",
			id,
			hit.MessageID,
			cmp.Or(hit.Label, hit.Source),
			cmp.Or(hit.Match, hit.Role),
			localMinute(hit.Time),
		)
		heading := theme.Strong.Render(themes.Line(textfmt.Shorten(cmp.Or(hit.Title, "(untitled)"), 100)))
		blocks[i] = renderHit(theme, heading, facts, hit.Snippet, results.Matcher, width)
	}
	return strings.Join(blocks, "\n")
}

// renderHit draws a styled heading with facts beside it, and below them the text with its matches highlighted.
func renderHit(theme *themes.Theme, heading, facts, text string, matcher sessions.Matcher, width int) string {
	const indent = "  "
	snippet := matcher.Mark(themes.Line(text), func(match string) string { return theme.Match.Render(match) })
	if width > len(indent) {
		snippet = ansi.Wrap(snippet, width-len(indent), "")
	}
	return heading + "  " + theme.Muted.Render(themes.Line(facts)) + strings.ReplaceAll("\n"+snippet, "\n", "\n"+indent) + "\n"
}

// summaryResult is the result of search --summarize. Its summary is empty if none could be made.
type summaryResult struct {
	sessions.Results
	model.Summary
}

// showSummarized prints the hits and then their summary. A model that fails costs only the summary.
func (c env) showSummarized(ctx context.Context, query string, results sessions.Results) error {
	result := summaryResult{results, model.Summary{Citations: []model.Citation{}}}
	if len(results.Hits) > 0 {
		var summary model.Summary
		llm, err := c.announceModel(ctx, "the passages around the hits")
		if err == nil {
			summary, err = llm.SummarizeHits(ctx, c.app.Sessions(), query, results)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			e := store.Explain(err)
			c.out.Warn(fmt.Sprintf("there is no summary: %s; %s", e.Message, e.Hint))
		default:
			if result.Summary = summary; summary.Warning != "" {
				c.out.Warn(summary.Warning)
			}
		}
	}
	return c.out.Styled(result, func() string {
		return c.renderHits(ctx, results) + renderSummary(result.Summary, c.out.Theme(), c.out.Width())
	})
}

func renderSummary(s model.Summary, theme *themes.Theme, width int) string {
	if s.Text == "" {
		return ""
	}
	heading := "Summary"
	if s.Partial {
		heading = "Summary of the first hits"
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\n%s\n%s\n\n", theme.Strong.Render(heading), ansi.Wrap(themes.Plain(s.Text), width, ""))
	for _, c := range s.Citations {
		where := fmt.Sprintf("%s #%d · %s", c.SessionID, c.MessageID, localMinute(c.Time))
		fmt.Fprintf(&text, "[%d] %s  %s\n", c.Number, themes.Line(c.Title), theme.Muted.Render(themes.Line(where)))
	}
	return text.String()
}
