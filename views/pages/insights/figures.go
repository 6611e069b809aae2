package insights

import (
	"fmt"
	"math"

	"cairn/store/sessions/insights"
	"cairn/views/internal/widget"
)

// compact writes a large number in three significant digits: 9,999, then 12.3k, 456k, 7.89M.
func compact(n int) string {
	if n < 10000 {
		return widget.Number(n)
	}
	value := float64(n)
	for _, unit := range "kMBT" {
		if value /= 1000; value < 999.5 {
			return fmt.Sprintf("%.3g%c", value, unit)
		}
	}
	return fmt.Sprintf("%.0fT", value)
}

// dollars formats a cost, and never shows an unknown or tiny one as $0.00.
func dollars(usd *float64) string {
	if usd == nil {
		return "unknown"
	}
	cents := int(math.Round(*usd * 100))
	if cents == 0 && *usd > 0 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%s.%02d", widget.Number(cents/100), cents%100)
}

// cost formats a sum, with a plus if some sessions have no recorded cost.
func cost(c insights.Consumption) string {
	if c.CostUSD != nil && c.CostSessions < c.Sessions {
		return dollars(c.CostUSD) + "+"
	}
	return dollars(c.CostUSD)
}

// scale returns part's share of steps, and at least one step for anything at all.
func scale(part, whole, steps int) int {
	if part <= 0 {
		return 0
	}
	return max(int(math.Round(float64(part)/float64(whole)*float64(steps))), 1)
}
