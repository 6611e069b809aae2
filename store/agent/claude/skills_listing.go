package claude

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/sys/jstext"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

const listingHeading = "The following skills are available for use with the Skill tool:\n\n"

// builtInLines gives the greatest length of the line of each skill that is built into version 2.1.358. They have no files,
// but they are the first to get room in the list.
var builtInLines = map[string]int{
	"dataviz": 1447, "update-config": 707, "keybindings-help": 248, "code-review": 1075, "simplify": 188, "fewer-permission-prompts": 191,
	"loop": 344, "claude-api": 1186, "workflow-authoring": 252, "run": 368, "plugin-authoring": 275, "init": 67, "security-review": 141,
}

var (
	controlRun   = lazy.Regexp(`\p{Cc}+`)
	smallerModel = lazy.Regexp(`claude-(\w+-)?[34]\b[^\[]*$`) // one with a window of 200K tokens, unless "[1m]" follows
	angles       = strings.NewReplacer("<", "&lt;", ">", "&gt;")
)

// writeListing sets the text of the list and the line of each skill. Over the budget every name stays, and descriptions
// get room in order of recent use. A skill in bare has only its name in any case.
func writeListing(home store.Home, settings settings, list *agent.SkillList, bare map[string]bool) {
	most, _ := setting[int](settings, "skillListingMaxDescChars")
	most = cmp.Or(max(most, 0), 1536)
	var listed []*agent.Skill
	room, full := listingBudget(home, settings)+1, map[*agent.Skill]string{}
	for i := range list.Skills {
		if s := &list.Skills[i]; s.Hidden.Cause == "" {
			s.Line, listed = "- "+label(*s), append(listed, s)
			room -= jstext.Len(s.Line) + 1
			if !bare[s.Name] {
				full[s] = ": " + listedDescription(s, most)
			}
		}
	}
	for name, length := range builtInLines {
		value, _ := overrideOf(settings, name)
		if cmp.Or(value, overrideOn) == overrideOn && !slices.ContainsFunc(listed, func(s *agent.Skill) bool { return s.Name == name }) {
			room -= length + 1
		}
	}
	byUse, dropped := slices.Clone(listed), 0
	if total := sumLengths(full); total > room {
		scores := usageScores(home)
		slices.SortStableFunc(byUse, func(a, b *agent.Skill) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	}
	for _, s := range byUse {
		if cost := jstext.Len(full[s]); cost <= room {
			s.Line, room = s.Line+full[s], room-cost
		} else if cost > 0 {
			dropped++
			s.Warnings.Addf(agent.DescriptionDropped, "the list of skills is full, so the model gets only its name")
		}
	}
	if dropped > 0 {
		list.Warnings.Addf(agent.ListFull, "the list of skills is over its limit, so Claude Code drops the description of %s; "+
			"turn off those that you do not use, or raise skillListingBudgetFraction in settings.json", textfmt.Count(dropped, "skill", "skills"))
	}
	var lines []string
	for _, s := range listed {
		lines = append(lines, s.Line)
	}
	if len(lines) > 0 {
		list.Text = listingHeading + strings.Join(lines, "\n")
	}
}

func sumLengths(texts map[*agent.Skill]string) (total int) {
	for _, text := range texts {
		total += jstext.Len(text)
	}
	return total
}

// listedDescription returns the description and when_to_use on one line of at most limit UTF-16 units, and warns if that cuts them.
func listedDescription(s *agent.Skill, limit int) string {
	text := s.Description
	if when := strings.TrimSpace(s.Field("when_to_use")); when != "" {
		text += " - " + when
	}
	text = angles.Replace(controlRun().ReplaceAllString(text, " "))
	if units := utf16.Encode([]rune(text)); len(units) > limit {
		s.Warnings.Addf(agent.DescriptionCut, "Claude Code cuts the description at %d characters; shorten it", limit)
		return string(utf16.Decode(units[:limit-1])) + "…"
	}
	return text
}

// listingBudget returns the most characters that the list may have: by default, a hundredth of the model's window.
func listingBudget(home store.Home, settings settings) int {
	if budget, _ := strconv.Atoi(settings.variable(home, "SLASH_COMMAND_TOOL_CHAR_BUDGET")); budget > 0 {
		return budget
	}
	window := 3_000_000.0
	if model, _ := setting[string](settings, "model"); smallerModel().MatchString(cmp.Or(settings.variable(home, "ANTHROPIC_MODEL"), model)) {
		window = 800_000
	}
	fraction, _ := setting[float64](settings, "skillListingBudgetFraction")
	return int(window * cmp.Or(min(max(fraction, 0), 1), 0.01))
}

// usageScores weighs Claude Code's own count of each skill's uses by how recent the last was.
func usageScores(home store.Home) map[string]float64 {
	var state struct {
		SkillUsage map[string]struct{ UsageCount, LastUsedAt float64 }
	}
	_ = readJSON(stateFile(home), &state) // without it, no skill is preferred
	scores := map[string]float64{}
	for name, use := range state.SkillUsage {
		weeks := time.Since(time.UnixMilli(int64(use.LastUsedAt))).Hours() / (7 * 24)
		scores[name] = use.UsageCount * max(math.Pow(0.5, weeks), 0.1)
	}
	return scores
}
