package changes

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"cairn/skills"
	"cairn/store"
	"cairn/store/guard"
	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
)

// addMemory adds the pending writes and the history of memory.
func (l *Log) addMemory(ctx context.Context, list *List, m marks, thorough bool) {
	queue, err := l.mem.Pending()
	list.warn("the pending writes cannot be listed", err)
	if len(queue.Pending) > 0 {
		secrets := l.home.Secrets()
		for _, p := range slices.Backward(queue.Pending) {
			list.Changes = append(list.Changes, l.pendingChange(p, secrets))
		}
	}
	read := l.history().RecentTimeline
	if thorough {
		read = l.history().Timeline
	}
	timeline, err := read(ctx)
	list.warn("the history of memory is incomplete", err)
	list.Warnings = append(list.Warnings, timeline.Warnings...)
	for _, v := range timeline.Versions {
		c, firstVisit := l.versionChange(v), m.firstVisit(l.foldersOf(v.Path)...)
		// What a file held when cairn first looked may be of any age.
		if v.First && (v.SessionID == "" || v.Generated) && len(v.Removed) == 0 && (firstVisit.IsZero() || v.Time.Before(firstVisit)) {
			c.Seen, c.Summary = true, v.File+" already had "+entries(len(v.Added))
			c.Time.Time, c.revert = time.Time{}, notOnRecord(v.File)
		}
		list.Changes = append(list.Changes, c)
	}
}

func (l *Log) versionChange(v history.Version) Change {
	c := Change{
		ID: v.Name, Layer: Memory, Name: string(v.Target), Target: v.Target, File: v.File, Path: v.Path, Date: v.Date,
		Time: v.Time, TimeUnknown: v.TimeUnknown, By: v.By, Client: v.Client,
		SessionID: skills.Optional(v.SessionID), MessageID: v.MessageID, Probable: v.Probable, content: newID(v.File, v.Added, v.Removed),
		Added: v.Added, Removed: append(slices.Clone(v.Removed), v.Fragments...),
	}
	if v.SessionID != "" || v.Client != "" || v.Generated && v.By == store.ByOutside {
		c.By = ByAgent
	}
	for sign, texts := range [][]string{v.Added, v.Removed} {
		for _, text := range texts {
			c.parts = append(c.parts, newID(v.Path, sign, text))
		}
	}
	switch added, removed := len(c.Added), len(c.Removed); {
	case added+removed == 0:
		c.Summary = v.Summary
	case removed == 0:
		c.Summary = v.File + " gained " + entries(added)
	case added == 0:
		c.Summary = v.File + " lost " + entries(removed)
	case added == removed:
		c.Summary = v.File + " had " + entries(added) + " rewritten"
	default:
		c.Summary = v.File + " gained " + entries(added) + " and lost " + entries(removed)
	}
	switch {
	case len(v.Fragments) > 0:
		c.Note = "Of what went, only the words that the agent quoted are on record."
	case v.WholeFile:
		c.Summary, c.Note = v.File+" was written whole", "What it held before is not on record, so some of this may be older."
	case v.Generated:
		c.Note = "The agent generates this file in the background, and may write over an edit."
	case v.Named:
		c.Note = "The file names this conversation as its source; the call that wrote it is not on record."
	case v.Unconfirmed:
		c.Note = "The tool's answer is not on record, so this write may have failed."
	}
	c.revert = func(ctx context.Context) (string, error) {
		file, err := l.history().Revert(ctx, v)
		return file.Summary, err
	}
	return c
}

func entries(n int) string {
	if n == 1 {
		return "an entry"
	}
	return textfmt.Count(n, "entry", "entries")
}

func (l *Log) pendingChange(p memory.Pending, secrets *guard.Secrets) Change {
	p.Summary, p.Added, p.Removed = secrets.MaskExcerpt(p.Summary), maskAll(secrets, p.Added), maskAll(secrets, p.Removed)
	c := Change{
		ID:     p.ID,
		Layer:  Memory,
		Name:   string(p.Target),
		Target: p.Target,
		File:   p.File,
		By:     ByAgent,
		Client: p.Client,
		Summary: cmp.Or(
			p.File,
			"Memory",
		) + ": a write waits for you",
		Added:       p.Added,
		Removed:     p.Removed,
		Pending:     &p,
		TimeUnknown: p.Time == nil,
	}
	if p.Time != nil {
		c.Time.Time = *p.Time
	}
	if p.Problem != nil {
		p.Problem = store.Errorf(p.Problem.Code, "%s", secrets.MaskExcerpt(p.Problem.Error())).Hintf("%s", p.Problem.Hint)
	}
	c.approve = func(ctx context.Context) (string, error) {
		file, err := l.mem.Approve(ctx, p.ID)
		return strings.Join(append([]string{file.Summary}, file.Warnings...), "; "), err
	}
	c.revert = func(ctx context.Context) (string, error) {
		_, err := l.mem.Reject(ctx, p.ID)
		return "Rejected the pending write " + p.ID, err
	}
	return c
}

func maskAll(secrets *guard.Secrets, texts []string) []string {
	masked := make([]string, len(texts))
	for i, text := range texts {
		masked[i] = secrets.Mask(text)
	}
	return masked
}
