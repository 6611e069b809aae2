package openclaw

import (
	"fmt"
	"path/filepath"
	"sort"
	"strings"

	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/sys/jstext"
	"cairn/store/sys/textfmt"
)

const (
	maxListedSkills  = 150
	maxListingLength = 18_000
	longestShortened = 220
	leastShortened   = 4
	inFull           = -1 // as the room for a description

	// listingFormat is the block that OpenClaw sends, word for word.
	listingFormat = "\n\nThe following skills provide specialized instructions for specific tasks.\n" +
		"Read a skill's file at its listed location when the task matches its %s.\n" +
		"When a skill file references a relative path, resolve it against the skill directory (parent of SKILL.md / dirname of the path) " +
		"and use that absolute path in tool commands.\n\n<available_skills>\n%s</available_skills>"
	auditAdvice = " Run `openclaw skills check` to audit.\n"
)

var escapeXML = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;").Replace

// writeListing sets the text of the list and the line of each skill. Over the limit, descriptions give way before skills do.
func (c *config) writeListing(list *agent.SkillList) {
	var shown []*agent.Skill
	for i := range list.Skills {
		if list.Skills[i].Hidden.Cause == "" {
			shown = append(shown, &list.Skills[i])
		}
	}
	limits := get[any](c.values, "skills", "limits")
	shared := positiveOr(get[any](limits, "maxSkillsPromptChars"), maxListingLength)
	budget := positiveOr(c.setting("skillsLimits", "maxSkillsPromptChars"), shared)
	over := func(count, room int) bool { return jstext.Len(c.listing(shown, count, room)) > budget }
	count, room := min(len(shown), positiveOr(get[any](limits, "maxSkillsInPrompt"), maxListedSkills)), inFull
	if over(count, room) {
		count = sort.Search(count, func(n int) bool { return over(n+1, 0) })
		if room = sort.Search(longestShortened, func(n int) bool { return over(count, n+1) }); room < leastShortened {
			room = 0
		}
	}
	for i, s := range shown {
		if i < count {
			s.Line = c.skillLine(s, room)
		} else {
			s.Hide(agent.CauseNoRoom, "OpenClaw's list of skills is full")
		}
	}
	const full = "the list of skills is over its limit, so OpenClaw %s; " +
		"turn off those that you do not use, or raise skills.limits in " + configFile
	switch {
	case count < len(shown):
		list.Warnings.Addf(agent.ListFull, full, "leaves out "+textfmt.Count(len(shown)-count, "skill", "skills"))
	case room == 0:
		list.Warnings.Addf(agent.ListFull, full, "leaves out their descriptions")
	case room != inFull:
		list.Warnings.Addf(agent.ListFull, full, fmt.Sprintf("cuts descriptions at %d characters", room))
	}
	list.Text = strings.TrimSpace(c.listing(shown, count, room))
}

// listing returns the list of the first count skills, with so much room for each description.
func (c *config) listing(skills []*agent.Skill, count, room int) string {
	if count == 0 {
		return ""
	}
	var lines strings.Builder
	for _, s := range skills[:count] {
		lines.WriteString(c.skillLine(s, room) + "\n")
	}
	matched, loss, note := "name or description", "descriptions shortened", ""
	switch room {
	case inFull:
		matched = "description"
	case 0:
		matched, loss = "name", "descriptions omitted"
	}
	switch {
	case count < len(skills) && room == inFull:
		note = fmt.Sprintf("⚠️ Skills truncated: included %d of %d.", count, len(skills)) + auditAdvice
	case count < len(skills):
		note = fmt.Sprintf("⚠️ Skills truncated: included %d of %d (compact format, %s).", count, len(skills), loss) + auditAdvice
	case room != inFull:
		note = "⚠️ Skills catalog using compact format (" + loss + ")." + auditAdvice
	}
	return note + fmt.Sprintf(listingFormat, matched, lines.String())
}

func (c *config) skillLine(s *agent.Skill, room int) string {
	description := s.Description
	if room > 0 {
		if description = oneLine(description); jstext.Len(description) > room {
			description = strings.TrimRight(jstext.Head(description, room-len("...")), " ") + "..."
		}
	}
	field := func(tag, text string) string { return "    <" + tag + ">" + escapeXML(text) + "</" + tag + ">" }
	if description = field("description", description); room == 0 {
		description = ""
	}
	location := s.File()
	if rel, ok := files.Rel(c.user, location); ok {
		location = "~/" + filepath.ToSlash(rel)
	}
	return joinLines("  <skill>", field("name", s.Name), description, field("location", location), "  </skill>")
}
