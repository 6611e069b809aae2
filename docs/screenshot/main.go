// Command screenshot draws the output of `tmux capture-pane -e -p` as an SVG picture, cell by cell.
// Given an output file and PNG files, it joins those instead. The scripts beside it use it.
package main

import (
	"flag"
	"fmt"
	"html"
	"image/color"
	"io"
	"log"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/cellbuf"
)

// The size of a cell and of the margin, in pixels, for a 15-pixel DejaVu Sans Mono.
const cellWidth, cellHeight, baseline, margin = 9, 18, 14, 18

func main() {
	light := flag.Bool("light", false, "draw on a light background")
	flag.Parse()
	if flag.NArg() > 1 {
		if err := join(flag.Arg(0), flag.Args()[1:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	capture, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	ink, paper := "#d7dae0", "#16181d"
	if *light {
		ink, paper = "#24292f", "#fbfbf8"
	}
	fmt.Print(picture(strings.TrimSuffix(string(capture), "\n"), ink, paper))
}

func picture(capture, ink, paper string) string {
	width, height := 0, strings.Count(capture, "\n")+1
	for line := range strings.Lines(capture) {
		width = max(width, ansi.StringWidth(line))
	}
	screen := cellbuf.NewBuffer(width, height)
	cellbuf.SetContent(screen, capture)

	var grounds, glyphs strings.Builder
	for y := range height {
		for x := range width {
			cell := screen.Cell(x, y)
			fg, bg := hex(cell.Style.Fg, ink), hex(cell.Style.Bg, paper)
			if cell.Style.Attrs&cellbuf.ReverseAttr != 0 {
				fg, bg = bg, fg
			}
			left, top := margin+x*cellWidth, margin+y*cellHeight
			if bg != paper {
				fmt.Fprintf(&grounds, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`, left, top, cell.Width*cellWidth, cellHeight, bg)
			}
			if text := strings.TrimSpace(cell.String()); text != "" {
				fmt.Fprintf(&glyphs, `<text x="%d" y="%d" fill="%s"%s>%s</text>`, left, top+baseline, fg, face(cell.Style), html.EscapeString(text))
			}
		}
	}
	return fmt.Sprintf(
		`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="DejaVu Sans Mono, monospace" font-size="15">`+
			`<rect width="100%%" height="100%%" rx="10" fill="%s"/>%s%s</svg>`+"\n",
		width*cellWidth+2*margin,
		height*cellHeight+2*margin,
		paper,
		grounds.String(),
		glyphs.String(),
	)
}

func hex(c color.Color, fallback string) string {
	if c == nil {
		return fallback
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

func face(style cellbuf.Style) string {
	var attributes string
	if style.Attrs&cellbuf.BoldAttr != 0 {
		attributes += ` font-weight="bold"`
	}
	if style.Attrs&cellbuf.ItalicAttr != 0 {
		attributes += ` font-style="italic"`
	}
	if style.Attrs&cellbuf.FaintAttr != 0 {
		attributes += ` opacity="0.6"`
	}
	return attributes
}
