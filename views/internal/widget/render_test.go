package widget

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"github.com/muesli/termenv"
	"pgregory.net/rapid"

	"cairn/store/storetest"
	"cairn/themes"
)

var dark = themes.New(themes.Dark, termenv.TrueColor)

func visible(lines []string) string { return ansi.Strip(strings.Join(lines, "\n")) }

func squeezed(s string) string { return strings.Join(strings.Fields(s), "") }

func finding(word string) func(string) [][2]int {
	return func(line string) [][2]int {
		if at := strings.Index(line, word); at >= 0 {
			return [][2]int{{at, at + len(word)}}
		}
		return nil
	}
}

func TestMarkdownKeepsItsShapeWhenWrapped(t *testing.T) {
	source := "# Title\nfirst line\nsecond line\n\n1. a step that is too long for one line\n   ```sh\n   make test\n   ```\n2. next\n   - inner\n\n" +
		"> a quotation that also needs two lines\n\n| a | b |\n|---|---|\n| 1 | 2 |\n"
	want := `# Title

first line
second line

1. a step that is too long for
   one line

   │ make test

2. next
   • inner

│ a quotation that also needs
│ two lines

 a │ b
───┼───
 1 │ 2`
	if diff := cmp.Diff(want, visible(Renderer{Theme: dark, Width: 30}.Markdown(source))); diff != "" {
		t.Error(diff)
	}
}

func TestMarkdownLosesNoText(t *testing.T) {
	for _, text := range []string{
		"cp <file> dest", "edit __init__.py now", "2*3*4 is 24", "a &amp; b", "<!-- hidden -->",
		"&#27;]0;title&#7;", strings.Repeat("北京的天气", 20), strings.Repeat("x", 150),
	} {
		lines := Renderer{Theme: dark, Width: 40}.Markdown(text)
		if got := squeezed(visible(lines)); got != squeezed(text) {
			t.Errorf("%q was drawn as %q", text, got)
		}
	}
}

func TestMarkdownKeepsPathsExpressionsAndTags(t *testing.T) {
	literal := rapid.SampledFrom([]string{
		`D:\work\site\.config\app.ini`, `\\nas\share\_old\`, `\*`, `\[\d+\]`, `a\|b`, "a*b*c", "2**8", "x**2+y**2", "*args", "**kwargs",
		"*.go", "**/*.go", "src/**", "*draft*", "__init__.py", "_private_", "<name>", "</div>", "<!--x-->", "<https://example.com>", "&amp;",
		"&#65;", "~/a", "~~old~~", "~5", "$HOME", "$a_i*b_j$", "a|b", "a||b", "rows[i](x)", "[docs](../a_b.md#top)", "![x](y.png)", "[ref]:",
		"[^1]", "7.", "007)", "#12", ">=3", "2>&1", "n=`date`", ":smile:", "ana@example.org", "==", "C#",
	})
	place := rapid.SampledFrom([]string{
		"%s", "see %s here", "- item %s", "3. %s", "> %s", "## %s", "**Note:** %s", "`code` %s", "    %s", "text\n%s\nmore", "```\n%s\n```",
		"| a | b |\n|-|-|\n| 1 | %s |",
	})
	storetest.Property(t, func(t *rapid.T) {
		words := rapid.SliceOfN(literal, 1, 4).Draw(t, "words")
		source := strings.Replace(place.Draw(t, "place"), "%s", strings.Join(words, " "), 1)
		got := visible(Renderer{Theme: dark, Width: rapid.IntRange(40, 100).Draw(t, "width")}.Markdown(source))
		if !strings.Contains(squeezed(strings.ReplaceAll(got, "│", "")), strings.Join(words, "")) {
			t.Fatalf("%q was drawn as %q", source, got)
		}
	})
}

func TestMarkdownRemovesOnlyMarksThatCanBeNothingElse(t *testing.T) {
	for source, want := range map[string]string{
		"**Done**: run (`make`), **`x` too**.": "Done: run (make), x too.",
		"这是**重要**的`代码`。":                       "这是重要的代码。",
		"``a ` b`` and `**c**`":                "a ` b and **c**",
		"* one\n- [x] two":                     "• one\n• [x] two",
		"```cmd/main.go\nx\n```":               "│ cmd/main.go\n│ x",
		"a|b\n-|-\n`x|y`|z":                    " a   │ b\n─────┼───\n x|y │ z",
		"a|b\n-|-:\nx|zz":                      " a │ b\n───┼────\n x │ zz",
		"see [a](b_c.md).":                     "",
		"1. a\n1. b\n5) c":                     "",
		"2 * 3 * 4":                            "",
		"a|b\n-|-\n1|[c](d)":                   " a │ b\n───┼────────\n 1 │ [c](d)",
		"1. a\n\n   b\nc":                      "",
		"- old\n+ new":                         "",
		"* * * * * backup":                     "",
		"* 2 * * 1 backup":                     "",
	} {
		if want == "" {
			want = source
		}
		if got := visible(Renderer{Theme: dark, Width: 60}.Markdown(source)); got != want {
			t.Errorf("%q was drawn as %q, want %q", source, got, want)
		}
	}
}

func TestALostCharacterIsNoticed(t *testing.T) {
	source := escapeInline("**a.b** a")
	for drawn, want := range map[string]bool{"a.b a": true, "ab a": false, "a.b": false} {
		if got := keepsText(source, escape(drawn)); got != want {
			t.Errorf("keepsText(%q) = %v, want %v", drawn, got, want)
		}
	}
}

func TestAnyTextFitsAndCarriesOnlyColourCodes(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"word ", "\n", "\n\n", "北京", "🧑‍🚀", "é", "\t", "```go\n", "- ", "> ", "**", "`", "| a | b |\n|-|-|\n", "https://example.com/long/path",
		"\x1b[2J", "\x1b]0;x\x07", "&#27;", "&#x9b;", "        ", "# ",
	})
	storetest.Property(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "text"), "")
		r := Renderer{Theme: dark, Width: rapid.IntRange(12, 60).Draw(t, "width"), Match: finding("word")}
		for _, line := range append(append(r.Markdown(text), r.Text(text)...), r.Code(text, "go")...) {
			if plain := parse(line).text; Width(line) > r.Width || plain != themes.Plain(plain) {
				t.Fatalf("line %q at width %d", line, r.Width)
			}
		}
		if got, want := squeezed(visible(r.Text(text))), squeezed(themes.Plain(text)); got != want {
			t.Fatalf("Text drew %q, want %q", got, want)
		}
	})
}

func TestAMatchIsHighlightedAcrossStylesAndLines(t *testing.T) {
	r := Renderer{Theme: themes.New(themes.Mono, termenv.ANSI), Width: 14, Match: finding("bridge network")}
	got := r.Markdown("use one **bridge** network today")
	want := []string{"use one \x1b[7mbridge\x1b[0m", "\x1b[7mnetwork\x1b[0m today"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if !r.Marked(got[1]) || r.Marked("today") {
		t.Error("Marked does not tell the highlighted line from a plain one")
	}
}

func TestCodeIsColouredByLanguageOrFileName(t *testing.T) {
	r := Renderer{Theme: dark, Width: 40}
	keyword := styleCodes(dark.Accent) + "def"
	for language, coloured := range map[string]bool{"python": true, "scripts/run.py": true, "": false, "no-such": false} {
		lines := r.Code("def f():\n\n    pass\n", language)
		if strings.Contains(lines[0], keyword) != coloured || visible(lines) != "def f():\n\n    pass" {
			t.Errorf("language %q: got %q", language, lines)
		}
	}
}

func TestANarrowTableKeepsItsHeadings(t *testing.T) {
	source := "| Visual emphasis level | Recommended approach |\n|---|---|\n| high | use a \\| b everywhere |"
	want := "Visual emphasis level: high\nRecommended approach: use a \\|\nb everywhere"
	if diff := cmp.Diff(want, visible(Renderer{Theme: dark, Width: 30}.Markdown(source))); diff != "" {
		t.Error(diff)
	}
}
