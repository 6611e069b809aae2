package learn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
	"cairn/store/tidy"
)

const (
	// maxDescription is how much of a description the agent's index shows.
	maxDescription = 60
	maxTitle       = 200
	maxQuote       = 240
	maxExamples    = 3
	maxCommand     = 2000
	maxSteps       = 30
	maxPitfalls    = 10

	originPrefix = "Learned from conversation "
)

var (
	skillSections = []string{"When to Use", "Procedure", "Pitfalls", "Verification"}
	checkCommand  = lazy.Regexp(`(?i)test|check|verify|status|health|lint|\bcurl\b`)
	backticks     = lazy.Regexp("`+")
	codeSpan      = lazy.Regexp("`[^`]*`")
	segmentNumber = lazy.Regexp(` #\d+$`)
)

// sanitizer returns a function that makes stored text safe for a skill. It masks secrets, drops control characters,
// and breaks up "!`", which Hermes may run as a command.
func sanitizer(home store.Home) func(string) string {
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
	runes := []rune(textfmt.OneLine(text))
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
	text = oneLine(text, maxQuote)
	fence := fenceFor(text, 1)
	if len(fence) > 1 || strings.HasSuffix(text, "!") {
		text = " " + text + " "
	}
	return fence + text + fence
}

// quotable reports whether a tool's output, which is untrusted, can be quoted in a skill.
func quotable(output string) bool { return output != "" && guard.Scan(output).Allowed() }

// instruction formats an attempt as item n of a numbered list.
func (a attempt) instruction(n int) string {
	mark := fmt.Sprintf("%d. ", n)
	verb := map[string]string{"patch": "Edit", "write_file": "Write", "read_file": "Read", "web_search": "Search the web for"}[a.tool]
	switch {
	case len(a.command) > maxCommand:
		return mark + "Run a long script, which begins " + a.label() + "."
	case a.command != "" && oneLine(a.command, maxQuote) != a.command:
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
	for i, a := range steps[:min(len(steps), maxSteps)] {
		items = append(items, a.instruction(i+1))
	}
	if len(steps) > maxSteps {
		items = append(items, fmt.Sprintf("\nThe conversation went on to step %d.", len(steps)))
	}
	return strings.Join(items, "\n")
}

// group is a conversation and any others with the same workflow, the latest first.
type group []*conversation

// title returns the oldest title in the group, since later ones tend to name one occasion rather than the task.
func (g group) title() string {
	for _, conv := range slices.Backward(g) {
		if conv.session.Title != "" {
			return segmentNumber().ReplaceAllString(conv.session.Title, "")
		}
	}
	if sentences := tidy.SplitSentences(g[0].request); len(sentences) > 0 {
		return strings.TrimRight(sentences[0], ".")
	}
	if steps := g[0].steps(); len(steps) > 0 {
		return "Work with " + append(steps[0].commandNames(), steps[0].tool)[0]
	}
	return g[0].id()
}

// pitfalls returns a list item for each correction, and for each error that was overcome.
func (g group) pitfalls() (items []string) {
	add := func(item string) {
		if !slices.Contains(items, item) && len(items) < maxPitfalls {
			items = append(items, item)
		}
	}
	for _, conv := range g {
		for _, said := range conv.corrections {
			add("- The user corrected the approach: “" + oneLine(said, maxQuote) + "”")
		}
		for i, a := range conv.attempts {
			if a.failed {
				add(a.pitfall(conv.recovery(i)))
			}
		}
	}
	return items
}

func (a attempt) pitfall(recovery []attempt) string {
	item := "- " + a.label() + " failed"
	if quotable(a.output) {
		item += " with " + inlineCode(a.output)
	}
	if len(recovery) == 0 {
		return item + ", and no way round was found."
	}
	var labels []string
	for _, next := range recovery {
		labels = append(labels, next.label())
	}
	return item + ". What worked next: " + strings.Join(labels, ", then ") + "."
}

func (g group) exampleRequests() string {
	var items []string
	for _, conv := range g[:min(len(g), maxExamples)] {
		item := "- The user asks something like: “" + oneLine(conv.request, maxQuote) + "”"
		if conv.request != "" && !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return strings.Join(items, "\n")
}

// verification quotes the last check that passed or, failing that, the last command that printed anything.
func (conv *conversation) verification() string {
	steps := slices.DeleteFunc(conv.steps(), func(a attempt) bool { return a.command == "" })
	for _, a := range slices.Backward(steps) {
		if checkCommand().MatchString(a.command) && quotable(a.output) {
			return "- " + a.label() + " succeeds. Its output ended with " + inlineCode(a.output) + "."
		} else if checkCommand().MatchString(a.command) {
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

// origin returns the line that records which conversations a skill was learned from.
func (g group) origin() string {
	var ids []string
	for _, conv := range g {
		ids = append(ids, conv.id())
	}
	return originPrefix + strings.Join(ids, ", ") + "."
}

// document returns the SKILL.md of a new skill. Go's quoting is also valid in YAML.
func (g group) document(name, title string) string {
	conv := g[0]
	bodies := []string{g.exampleRequests(), instructions(conv.steps()), strings.Join(g.pitfalls(), "\n"), conv.verification()}
	fallbacks := []string{
		"- The task is: " + title,
		"No tool was used. The last answer was: “" + oneLine(conv.answer, maxCommand) + "”",
		"- None came up.",
		"",
	}
	var doc strings.Builder
	fmt.Fprintf(&doc, "---\nname: %s\ndescription: %q\nversion: 1.0.0\n---\n\n# %s\n", name, oneLine(title, maxDescription), title)
	for i, heading := range skillSections {
		fmt.Fprintf(&doc, "\n## %s\n\n%s\n", heading, cmp.Or(bodies[i], fallbacks[i]))
	}
	return doc.String() + "\n" + g.origin() + "\n"
}

// addsTo reports whether the group has a pitfall or a step that a skill lacks.
func (g group) addsTo(content string) bool {
	return len(g.pitfalls()) > 0 ||
		slices.ContainsFunc(g[0].steps(), func(a attempt) bool { return !a.readOnly() && !a.describedIn(content) })
}

// describedIn reports whether a skill has the attempt's commands, with whatever arguments.
func (a attempt) describedIn(content string) bool {
	return !slices.ContainsFunc(a.commandNames(), func(command string) bool { return !strings.Contains(content, command) })
}
