package mcp

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"cairn/ui/internal/output"
)

const (
	maxReply = 48_000 // bytes of JSON: about 12,000 tokens, which the common clients pass on whole
	maxPage  = 32_000 // of them for one page of a long text or list, leaving room for the other fields
)

// encodeBounded encodes a reply in at most maxReply bytes. It cuts the longest texts first and then the
// ends of lists, and adds truncationHint, which says how to get what is missing.
func encodeBounded(reply object, truncationHint string) string {
	const shortest = 200
	text := encode(reply)
	if len(text) <= maxReply {
		return text
	}
	var short object
	for limit := maxPage; limit >= shortest && len(text) > maxReply; limit = limit * 2 / 3 {
		short = mapStrings(reply, func(s string) string { return truncate(s, limit) })
		short["shortened"] = "This reply was too long to send whole. " + truncationHint
		text = encode(short)
	}
	for len(text) > maxReply {
		shrinkLargest(short)
		if results, ok := short["results"].([]any); ok && short["count"] != nil {
			short["count"] = len(results)
		}
		text = encode(short)
	}
	return text
}

// truncate keeps the first limit characters of s, and says how many follow.
func truncate(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	runes := []rune(s)
	if len(runes) <= limit {
		return s
	}
	return fmt.Sprintf("%s… [%d more characters]", string(runes[:limit]), len(runes)-limit)
}

// shrinkLargest makes the largest field of o smaller: a list loses its end, and anything else goes.
func shrinkLargest(o object) {
	largest, size := "", -1
	for key, value := range o {
		if n := len(encode(value)); n > size {
			largest, size = key, n
		}
	}
	value := o[largest]
	if list, ok := value.([]any); ok && len(list) > 1 {
		o[largest] = list[:len(list)*7/8]
		return
	} else if ok && len(list) == 1 {
		value = list[0]
	}
	if inner, ok := value.(object); ok && len(inner) > 0 {
		shrinkLargest(inner)
		return
	}
	delete(o, largest)
}

// putPage sets the content of o to the page of text that starts offset characters in, and says where
// the next one starts, if there is one.
func putPage(o object, text string, offset flexInt) {
	runes := []rune(text)
	start := min(max(int(offset), 0), len(runes))
	end := start
	for size := 0; end < len(runes) && size < maxPage; end++ {
		size += encodedSize(runes[end])
	}
	o["content"] = string(runes[start:end])
	if end < len(runes) {
		o["total_chars"], o["next_offset"] = len(runes), end
		o["hint"] = fmt.Sprintf("The content goes on: repeat the call with offset %d.", end)
	}
}

// encodedSize returns the bytes that r takes in a JSON string.
func encodedSize(r rune) int {
	switch {
	case strings.ContainsRune("\"\\\n\r\t", r):
		return len(`\n`)
	case r < ' ', r == '\u2028', r == '\u2029':
		return len(`\u0000`)
	}
	return utf8.RuneLen(r)
}

// encode writes plain JSON values, which cannot fail, leaving < and > as they are.
func encode(value any) string {
	text, _ := output.Marshal(value)
	return cmp.Or(text, "null")
}
