package claude

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"cairn/store/files"
	"cairn/store/transcript"
)

// recorded holds the offsets of the rows that give a session's title and its prompt.
type recorded struct {
	CustomTitle, AITitle []int64 // the last of each, if any
	Summaries            []summaryRow
	Instructions, Skills []int64 // the last full list, and the changes that were sent after it
}

// summaryRow is a title as old versions wrote it, often into the file of another session.
type summaryRow struct {
	Offset int64
	Leaf   uint64 // the hash of the uuid of a row of the session that it describes
}

func (r *recorded) noteTitle(kind, line transcript.Value, offset int64) {
	switch {
	case kind.Is("custom-title") && line.Get("customTitle").IsString():
		r.CustomTitle = append(r.CustomTitle[:0], offset)
	case kind.Is("ai-title") && line.Get("aiTitle").IsString():
		r.AITitle = append(r.AITitle[:0], offset)
	case kind.Is("summary"):
		r.Summaries = append(r.Summaries, summaryRow{offset, hash(line.Get("leafUuid"))})
	}
}

func (r *recorded) notePrompt(kind, attachment transcript.Value, offset int64) {
	switch {
	case kind.Is("instructions") && attachment.Get("changed").Bool():
		r.Instructions = append(r.Instructions, offset)
	case kind.Is("instructions"):
		r.Instructions = []int64{offset}
	case kind.Is("skill_listing") && string(attachment.Get("isInitial")) == "false":
		r.Skills = append(r.Skills, offset)
	case kind.Is("skill_listing"):
		r.Skills = []int64{offset}
	}
}

// noteMove notes a message with the instructions of a folder to which the session has moved.
func (r *recorded) noteMove(content transcript.Value, offset int64) {
	if bytes.Contains(content, []byte(instructionsPreface)) {
		r.Instructions = append(r.Instructions, offset)
	}
}

// read fills in the title and the prompt of c.
func (r *recorded) read(ctx context.Context, path string, rows *tree, c *transcript.Conversation) error {
	file, err := files.Open(path, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	each := func(offsets []int64, use func(line transcript.Value)) {
		for _, offset := range offsets {
			first := transcript.Lines{Each: func(line []byte, _ int64) error { use(line); return io.EOF }}
			if _, failure := first.Read(ctx, io.NewSectionReader(file, offset, math.MaxInt64), offset); !errors.Is(failure, io.EOF) {
				err = cmp.Or(err, failure)
			}
		}
	}
	title := func(offsets []int64, field string) {
		if c.Title == "" {
			each(offsets, func(line transcript.Value) { c.Title = strings.TrimSpace(line.Get(field).Text()) })
		}
	}
	title(r.CustomTitle, "customTitle")
	title(r.AITitle, "aiTitle")
	for _, summary := range slices.Backward(r.Summaries) {
		if rows.find(summary.Leaf) != 0 {
			title([]int64{summary.Offset}, "summary")
		}
	}
	each(slices.Concat(r.Instructions, r.Skills), func(line transcript.Value) { c.Prompt = join(c.Prompt, "\n\n", sentText(line)) })
	return err
}

// sentText returns what the model was sent for a row. Where that is not recorded, it is made from the row's attachment.
func sentText(line transcript.Value) (text string) {
	if _, moved, ok := strings.Cut(contentText(line.Get("message", "content")), instructionsPreface); ok {
		return reminderOpen + instructionsPreface + strings.TrimRight(moved, "\n") + reminderClose
	}
	for message := range line.Get("rendered").Items() {
		content := message.Get("content")
		text = join(text, "\n\n", content.Text())
		for block := range content.Items() {
			text = join(text, "\n\n", block.Get("text").Text())
		}
	}
	if text != "" {
		return text
	}
	var sent []sentFile
	for file := range line.Get("attachment", "files").Items() {
		sent = append(sent, sentFile{file.Get("path").Text(), scope(file.Get("type").Text()), file.Get("content").Text()})
	}
	return join(frame(sent), "\n\n", line.Get("attachment", "content").Text())
}
