package claude

import (
	"slices"
	"strings"
	"testing"
)

func FuzzOnlyCommentsAndFrontMatterAreLeftOut(f *testing.F) {
	for _, seed := range []string{
		"---\npaths:\n- a/**\n---\n# T\n<!-- a\nb -->\n\nSee @a.md and `@b.md`\n", "- <!-- c --> @x\\ y.md#z\n\n<!-- a --> @~/b <!-- c",
		"\ufeff---\r\npaths: **/*.go\r\n---\r\n```\r\n<!-- @a -->\r\n```", "> <!--\n> a\n\t<!-- -->", " <!-->\n<!-- a -->\n\n\n<!-- b -->x",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d := parseDocument([]byte(text))
		for i, part := range d.kept[1:] {
			if gone := d.source[d.kept[i].to:part.from]; gone == "" || strings.TrimSpace(comment().ReplaceAllString(gone, "")) != "" {
				t.Fatalf("%q is left out", gone)
			}
		}
		lines, offset := strings.Split(d.source, "\n"), 0
		for line := range strings.Lines(d.text) {
			if n := d.lineOf(offset); line != "\n" && !strings.Contains(lines[n-1], line[:1]) {
				t.Fatalf("%q is said to start on line %d", line, n)
			}
			offset += len(line)
		}
		if strings.Contains(text, "\r") {
			return
		}
		windows := parseDocument([]byte(strings.ReplaceAll(text, "\n", "\r\n")))
		if strings.ReplaceAll(windows.text, "\r", "") != d.text || !slices.Equal(windows.imports, d.imports) ||
			!slices.Equal(windows.paths(), d.paths()) {
			t.Fatalf("with LF %q %q %q; with CRLF %q %q %q", d.text, d.imports, d.paths(), windows.text, windows.imports, windows.paths())
		}
	})
}
