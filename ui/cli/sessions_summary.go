package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cairn/search/assist"
	"cairn/store"
	"cairn/store/sessions"
	"cairn/themes"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

// summarized is the result of search --summarize. Its summary is empty if none could be made.
type summarized struct {
	sessions.Results
	assist.Summary
}

// showSummarized prints the hits and then their summary. A model that fails costs only the summary.
func showSummarized(ctx context.Context, a *app.App, out *output.Printer, query string, results sessions.Results) error {
	result := summarized{results, assist.Summary{Citations: []assist.Citation{}}}
	if len(results.Hits) > 0 {
		summary, err := summarize(ctx, a, out, query, results)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			e := store.Explain(err)
			out.Warn(fmt.Sprintf("there is no summary: %s; %s", e.Message, e.Hint))
		default:
			result.Summary = summary
		}
	}
	return out.Styled(result, func() string {
		return renderHits(results, out.Theme(), out.Width()) + renderSummary(result.Summary, out.Theme(), out.Width())
	})
}

func summarize(ctx context.Context, a *app.App, out *output.Printer, query string, results sessions.Results) (assist.Summary, error) {
	model, err := announceModel(ctx, a, out, "the passages around the hits")
	if err != nil {
		return assist.Summary{}, err
	}
	return assist.SummarizeHits(ctx, model, a.Sessions(), query, results)
}

func renderSummary(s assist.Summary, theme *themes.Theme, width int) string {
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
