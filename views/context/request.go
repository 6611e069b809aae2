package context

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/search/prompt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// budgets are the steps of + and -, in tokens. Above the last there is no limit.
var budgets = []int{100, 250, 500, 750, 1000, 1500, 2000, 3000, 4000, 6000, 8000, 12_000, 16_000, 32_000}

func (t *tab) requestActions() []views.Action {
	lower := "lower budget"
	if t.request.Budget == 0 {
		lower = "set a budget"
	}
	return []views.Action{
		{Key: views.Key("try a question", "/"), Title: "See what a question would bring", Run: t.ask},
		views.Action{Key: views.Key(lower, "-"), Title: "Lower the budget", Run: t.lowerBudget}.
			Unless(t.request.Budget == budgets[0], "This is the smallest budget"),
		views.Action{Key: views.Key("raise", "+", "="), Title: "Raise the budget", Run: t.raiseBudget}.
			Unless(t.request.Budget == 0, "There is no limit; - sets a budget"),
	}
}

func (t *tab) ask() tea.Cmd {
	return views.Send(views.Prompt(t.Theme, "Try a question", "how do we deploy?", t.request.Query, func(question string) tea.Cmd {
		t.request.Query = question
		return t.load()
	}))
}

// lowerBudget goes down one step or, if there is no budget, to the smallest step that holds everything.
func (t *tab) lowerBudget() tea.Cmd {
	if i := slices.Index(budgets, t.request.Budget); i >= 0 {
		t.request.Budget = budgets[max(i-1, 0)]
	} else {
		i, _ = slices.BinarySearch(budgets, t.next.Tokens)
		t.request.Budget = budgets[min(i, len(budgets)-1)]
	}
	return t.load()
}

func (t *tab) raiseBudget() tea.Cmd {
	next := slices.Index(budgets, t.request.Budget) + 1
	if t.request.Budget = 0; next < len(budgets) {
		t.request.Budget = budgets[next]
	}
	return t.load()
}

func (t *tab) clearRequest() tea.Cmd {
	t.request = prompt.Request{}
	return t.load()
}

// requestLine shows the question, and how much of the budget is taken.
func (t *tab) requestLine() string {
	theme, c := t.Theme, t.next
	question := theme.Muted.Render("try a question")
	if c.Query != "" {
		question = theme.Strong.Render(themes.Line(c.Query))
	}
	cost := theme.Strong.Render(tokens(c.Tokens))
	if c.Budget > 0 {
		cost += theme.Muted.Render(" / " + widget.Number(c.Budget))
		if !t.Narrow() {
			cost = t.meter(c.Tokens, c.Budget) + " " + cost
		}
	}
	cost += theme.Muted.Render(" tokens ")
	return widget.Spread(widget.Cut(" "+theme.Accent.Render("/")+" "+question, max(t.Width-widget.Width(cost)-1, 0)), cost, t.Width)
}
