package main

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// frameDelay is how long a recording shows each picture, in hundredths of a second.
const frameDelay = 300

// join writes PNG files of one size to out: in turn if that is a GIF file, and otherwise one above the other.
func join(out string, paths []string) error {
	var pictures []image.Image
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		picture, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			return err
		}
		pictures = append(pictures, picture)
	}
	var encoded bytes.Buffer
	var err error
	if filepath.Ext(out) == ".gif" {
		err = gif.EncodeAll(&encoded, recording(pictures))
	} else {
		err = png.Encode(&encoded, stack(pictures))
	}
	if err != nil {
		return err
	}
	return os.WriteFile(out, encoded.Bytes(), 0o644)
}

func stack(pictures []image.Image) image.Image {
	size := pictures[0].Bounds()
	all := image.NewRGBA(image.Rect(0, 0, size.Dx(), size.Dy()*len(pictures)))
	for i, picture := range pictures {
		draw.Draw(all, size.Add(image.Pt(0, i*size.Dy())), picture, image.Point{}, draw.Src)
	}
	return all
}

func recording(pictures []image.Image) *gif.GIF {
	var movie gif.GIF
	for _, picture := range pictures {
		frame := image.NewPaletted(picture.Bounds(), commonColours(picture))
		draw.Draw(frame, frame.Rect, picture, image.Point{}, draw.Src)
		movie.Image, movie.Delay = append(movie.Image, frame), append(movie.Delay, frameDelay)
	}
	return &movie
}

// commonColours returns the commonest of each group of like colours in a picture. That keeps the file small, and rare colours true.
func commonColours(picture image.Image) color.Palette {
	counts := map[color.Color]int{}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			counts[picture.At(x, y)]++
		}
	}
	colours := slices.SortedFunc(maps.Keys(counts), func(a, b color.Color) int { return cmp.Compare(counts[b], counts[a]) })
	var palette color.Palette
	seen := map[[3]uint32]bool{}
	for _, c := range colours {
		r, g, b, _ := c.RGBA()
		if group := [3]uint32{r >> 13, g >> 13, b >> 13}; !seen[group] && len(palette) < 256 {
			palette, seen[group] = append(palette, c), true
		}
	}
	return palette
}
