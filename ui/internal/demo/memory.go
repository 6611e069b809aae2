package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"cairn/store/agent/hermes"
	"cairn/store/memory"
)

// firstEntries are older than any stored conversation, so nothing records where they came from.
var firstEntries = map[memory.Target]string{
	memory.Notes:   "Kilnbook is the user's product: class bookings for pottery studios. Go, Postgres 16 and htmx, in ~/code/kilnbook. About 40 studios pay for it.",
	memory.Profile: "Solo developer with ten years of backend work. Fluent in Go and SQL; wants CSS and tax matters explained from the start.",
}

// memoryCall holds the arguments of the agent's memory tool.
type memoryCall struct {
	Action  string        `json:"action"             yaml:"action"`
	Target  memory.Target `json:"target"             yaml:"target"` // memory if absent
	OldText string        `json:"old_text,omitempty" yaml:"old_text"`
	Content string        `json:"content,omitempty"  yaml:"content"`
}

// memoryFiles is the agent's memory while the conversations are played. It is written once, at the end,
// since a journalled write for each call would slow every start.
type memoryFiles map[memory.Target]*memory.File

func newMemoryFiles(mem *memory.Store) (memoryFiles, error) {
	n := memoryFiles{}
	for target, entry := range firstEntries {
		file, err := mem.Read(target)
		if err != nil {
			return nil, err
		}
		file.Entries, file.Used = []memory.Entry{{Text: entry}}, memory.Chars(entry)
		n[target] = &file
	}
	return n, nil
}

// apply is the memory tool, with replies in the shape of Hermes's.
func (n memoryFiles) apply(call memoryCall) (toolUse, error) {
	call.Target = cmp.Or(call.Target, memory.Notes)
	file := n[call.Target]
	var old string
	if call.Action != "add" {
		var err error
		if old, err = file.Find(memory.Containing(call.OldText)); err != nil {
			return toolUse{}, err
		}
	}
	used := file.UsedWith(old, call.Content)
	if !file.Fits(used) {
		reason := fmt.Sprintf("Memory at %s chars. This entry needs %d more than are free.", usedOfLimit(file), used-file.Limit)
		refusal := object{"success": false, "error": reason, "current_entries": file.Texts(), "usage": usedOfLimit(file)}
		return toolUse{"memory", call, refusal}, nil
	}

	var message string
	switch i := slices.Index(file.Texts(), old); call.Action {
	case "add":
		file.Entries, message = append(file.Entries, memory.Entry{Text: call.Content}), "Entry added."
	case "replace":
		file.Entries[i].Text, message = call.Content, "Entry replaced."
	case "remove":
		file.Entries, message = slices.Delete(file.Entries, i, i+1), "Entry removed."
	default:
		return toolUse{}, fmt.Errorf("the memory tool has no action %q", call.Action)
	}
	file.Used = used
	usage := fmt.Sprintf("%d%% — %s chars", memory.Percent(file.Used, file.Limit), usedOfLimit(file))
	return toolUse{"memory", call, object{
		"success": true, "done": true, "target": call.Target, "usage": usage, "entry_count": len(file.Entries), "message": message,
	}}, nil
}

// block returns a file as it appears in the system prompt.
func (n memoryFiles) block(target memory.Target) string {
	return hermes.Block(target, n[target].Texts(), n[target].Limit)
}

func (n memoryFiles) save(ctx context.Context, mem *memory.Store) error {
	for target, file := range n {
		if _, err := mem.Rewrite(ctx, memory.File{Target: target}, file.Text()); err != nil {
			return err
		}
	}
	return nil
}

func usedOfLimit(file *memory.File) string {
	return humanize.Comma(int64(file.Used)) + "/" + humanize.Comma(int64(file.Limit))
}

// dailyLogs holds the records of the last few days, yesterday's first.
var dailyLogs = [][]string{
	{
		"Went through the slow-query report. The waiting-list page is the only one over 200 ms.",
		"Drafted the reply about gift vouchers; it goes out once the price is settled.",
	},
	{"Ran the restore drill. The database came back whole, but the uploads folder is not in the backup."},
	{"Sorted the quarter's receipts.", "Two invoices lack a VAT number. Asked both studios for theirs."},
}

// writeLogs writes the daily logs, which unlike the other files are named by date.
func writeLogs(mem *memory.Store, now time.Time) error {
	for ago, texts := range dailyLogs {
		day := now.UTC().Truncate(24*time.Hour).AddDate(0, 0, -1-ago)
		var records []string
		for i, text := range texts {
			at := day.Add(9*time.Hour + time.Duration(20+ago*17+i*325)*time.Minute)
			records = append(records, "<!-- "+at.Format(time.DateTime)+" -->\n"+text)
		}
		log, err := mem.Daily(day.Format(time.DateOnly))
		if err != nil {
			return err
		}
		err = errors.Join(os.MkdirAll(filepath.Dir(log.Path), 0o700), os.WriteFile(log.Path, []byte(strings.Join(records, "\n\n")), 0o600))
		if err != nil {
			return err
		}
	}
	return nil
}
