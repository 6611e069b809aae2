package learn

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sys/lazy"
	"cairn/store/tidy"
)

const (
	// longestDescription is as much as the agent's index shows of one.
	longestDescription = 60
	longestTitle       = 200
	longestQuote       = 240
	maxExamples        = 3
	longestCommand     = 2000
	mostSteps          = 30
	mostPitfalls       = 10

	originLead = "Learned from conversation "
)

var (
	skillSections = []string{"When to Use", "Procedure", "Pitfalls", "Verification"}
	checking      = lazy.Regexp(`(?i)test|check|verify|status|health|lint|\bcurl\b`)
	backticks     = lazy.Regexp("`+")
	codeSpan      = lazy.Regexp("`[^`]*`")
	segmentNumber = lazy.Regexp(` #\d+$`)
)

// cleaner returns what makes stored text fit for a skill: no secret, no control character, and no
// exclamation mark before a backtick, which Hermes may take for a command to run.
func cleaner(home store.Home) func(string) string {
	secrets := home.Secrets()
	return func(text string) string {
		text = strings.Map(func(r rune) rune {
			if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Cf, r)) {
				return -1
			}
			return r
		}, store.StripEscapes(secrets.Mask(text)))
		return strings.TrimSpace(strings.ReplaceAll(secrets.Mask(text), "!`", "! `"))
	}
}

// oneLine returns text on one line of at most limit characters.
func oneLine(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) <= limit {
		return string(runes)
	}
	head := string(runes[:limit-1])
	if i := strings.LastIndexByte(head, ' '); i > len(head)/2 {
		head = head[:i]
	}
	return head + "…"
}

// fenceFor returns a run of at least n backticks that text does not hold.
func fenceFor(text string, n int) string {
	for _, run := range backticks().FindAllString(text, -1) {
		n = max(n, len(run)+1)
	}
	return strings.Repeat("`", n)
}

func inlineCode(text string) string {
	text = oneLine(text, longestQuote)
	fence := fenceFor(text, 1)
	if len(fence) > 1 || strings.HasSuffix(text, "!") {
		text = " " + text + " "
	}
	return fence + text + fence
}

// quotable reports whether a tool's output, which anyone may have written, can stand in a skill.
func quotable(output string) bool { return output != "" && guard.Scan(output).Allowed() }

// instruction words an attempt as item n of a numbered list.
func (a attempt) instruction(n int) string {
	mark := fmt.Sprintf("%d. ", n)
	verb := map[string]string{"patch": "Edit", "write_file": "Write", "read_file": "Read", "web_search": "Search the web for"}[a.tool]
	switch {
	case len(a.command) > longestCommand:
		return mark + "Run a long script, which begins " + a.label() + "."
	case a.command != "" && oneLine(a.command, longestQuote) != a.command:
		fence := fenceFor(a.command, 3)
		return mark + strings.ReplaceAll("Run:\n"+fence+"sh\n"+a.command+"\n"+fence, "\n", "\n"+strings.Repeat(" ", len(mark)))
	case a.command != "":
		return mark + "Run " + a.label() + "."
	case verb != "" && a.subject != "":
		return mark + verb + " " + inlineCode(a.subject) + "."
	}
	return mark + "Use " + a.label() + "."
}

func instructions(steps []attempt) string {
	var items []string
	for i, a := range steps[:min(len(steps), mostSteps)] {
		items = append(items, a.instruction(i+1))
	}
	if more := len(steps) - mostSteps; more > 0 {
		items = append(items, fmt.Sprintf("\nThe conversation went on to step %d.", len(steps)))
	}
	return strings.Join(items, "\n")
}

// lesson is a conversation, followed by any others that repeat its workflow, the latest first.
type lesson []*episode

// title is the earliest that any of the conversations has, as later ones tend to name an occasion.
func (l lesson) title() string {
	for _, e := range slices.Backward(l) {
		if e.session.Title != "" {
			return segmentNumber().ReplaceAllString(e.session.Title, "")
		}
	}
	if sentences := tidy.SplitSentences(l[0].request); len(sentences) > 0 {
		return strings.TrimRight(sentences[0], ".")
	}
	if steps := l[0].steps(); len(steps) > 0 {
		return "Work with " + append(steps[0].shapes(), steps[0].tool)[0]
	}
	return l[0].id()
}

// pitfalls returns a list item for each correction, and for each error that was overcome.
func (l lesson) pitfalls() (items []string) {
	add := func(item string) {
		if !slices.Contains(items, item) && len(items) < mostPitfalls {
			items = append(items, item)
		}
	}
	for _, e := range l {
		for _, said := range e.corrections {
			add("- The user corrected the approach: “" + oneLine(said, longestQuote) + "”")
		}
		for i, a := range e.attempts {
			if a.failed {
				add(a.pitfall(e.remedy(i)))
			}
		}
	}
	return items
}

func (a attempt) pitfall(remedy []attempt) string {
	item := "- " + a.label() + " failed"
	if quotable(a.output) {
		item += " with " + inlineCode(a.output)
	}
	if len(remedy) == 0 {
		return item + ", and no way round was found."
	}
	var labels []string
	for _, next := range remedy {
		labels = append(labels, next.label())
	}
	return item + ". What worked next: " + strings.Join(labels, ", then ") + "."
}

func (l lesson) occasions() string {
	var items []string
	for _, e := range l[:min(len(l), maxExamples)] {
		if item := "- The user asks something like: “" + oneLine(
			e.request,
			longestQuote,
		) + "”"; e.request != "" &&
			!slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return strings.Join(items, "\n")
}

// verification quotes the last check that passed or, failing that, the last command that printed anything.
func (e *episode) verification() string {
	steps := slices.DeleteFunc(e.steps(), func(a attempt) bool { return a.command == "" })
	for _, a := range slices.Backward(steps) {
		if checking().MatchString(a.command) && quotable(a.output) {
			return "- " + a.label() + " succeeds. Its output ended with " + inlineCode(a.output) + "."
		} else if checking().MatchString(a.command) {
			return "- " + a.label() + " succeeds."
		}
	}
	for _, a := range slices.Backward(steps) {
		if quotable(a.output) {
			return "- No separate check was run. The output of " + a.label() + " ended with " + inlineCode(a.output) + "."
		}
	}
	return "- No check was run."
}

// origin is the line by which a skill is later known to hold the lesson.
func (l lesson) origin() string {
	var ids []string
	for _, e := range l {
		ids = append(ids, e.id())
	}
	return originLead + strings.Join(ids, ", ") + "."
}

// document returns the SKILL.md of a new skill. Go's quoting is also valid in YAML.
func (l lesson) document(name, title string) string {
	e := l[0]
	bodies := []string{l.occasions(), instructions(e.steps()), strings.Join(l.pitfalls(), "\n"), e.verification()}
	blanks := []string{
		"- The task is: " + title,
		"No tool was used. The last answer was: “" + oneLine(e.answer, longestCommand) + "”",
		"- None came up.",
		"",
	}
	var doc strings.Builder
	fmt.Fprintf(&doc, "---\nname: %s\ndescription: %q\nversion: 1.0.0\n---\n\n# %s\n", name, oneLine(title, longestDescription), title)
	for i, heading := range skillSections {
		if bodies[i] == "" {
			bodies[i] = blanks[i]
		}
		fmt.Fprintf(&doc, "\n## %s\n\n%s\n", heading, bodies[i])
	}
	return doc.String() + "\n" + l.origin() + "\n"
}

// amend returns a skill's text with what the lesson adds to it, or unchanged if that is nothing.
func (l lesson) amend(content, title string) string {
	amended, steps := content, l[0].steps()
	if slices.ContainsFunc(steps, func(a attempt) bool { return !a.glance() && !a.describedIn(content) }) {
		amended = addToSection(amended, "Procedure", "What worked for “"+title+"”:\n\n"+instructions(steps))
	}
	if items := slices.DeleteFunc(l.pitfalls(), func(item string) bool { return strings.Contains(content, item) }); len(items) > 0 {
		amended = addToSection(amended, "Pitfalls", strings.Join(items, "\n"))
	}
	if amended == content {
		return content
	}
	return strings.TrimRight(amended, "\n") + "\n\n" + l.origin() + "\n"
}

// describedIn reports whether a skill has the attempt's commands, with whatever arguments.
func (a attempt) describedIn(content string) bool {
	return !slices.ContainsFunc(a.shapes(), func(shape string) bool { return !strings.Contains(content, shape) })
}

// addToSection puts text at the end of a second-level section, which it adds if there is none.
func addToSection(content, heading, text string) string {
	end, inside, inCode := 0, false, false
	for line := range strings.Lines(content) {
		bare := strings.TrimSpace(line)
		if strings.HasPrefix(bare, "```") || strings.HasPrefix(bare, "~~~") {
			inCode = !inCode
		} else if !inCode && (strings.HasPrefix(line, "## ") || strings.HasPrefix(line, "# ") || strings.HasPrefix(line, originLead)) {
			if inside {
				break
			}
			inside = strings.EqualFold(bare, "## "+heading)
		}
		end += len(line)
	}
	if !inside {
		text = "## " + heading + "\n\n" + text
	}
	head := strings.TrimRight(content[:end], "\n") + "\n\n" + text + "\n"
	if end == len(content) {
		return head
	}
	return head + "\n" + content[end:]
}
