package demo

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"cairn/store/memory"
)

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
