package demo

import (
	"os"
	"strings"
	"time"

	"cairn/store"
)

// loggedDays holds the records of the last few days, yesterday's first.
var loggedDays = [][]string{
	{
		"Went through the slow-query report. The waiting-list page is the only one over 200 ms.",
		"Drafted the reply about gift vouchers; it goes out once the price is settled.",
	},
	{"Ran the restore drill. The database came back whole, but the uploads folder is not in the backup."},
	{"Sorted the quarter's receipts.", "Two invoices lack a VAT number. Asked both studios for theirs."},
}

// writeLogs writes the daily logs, which unlike the other files are named by date.
func writeLogs(home store.Home, now time.Time) error {
	if err := os.MkdirAll(home.Path("memories", "daily"), 0o700); err != nil {
		return err
	}
	for ago, texts := range loggedDays {
		day := now.UTC().Truncate(24*time.Hour).AddDate(0, 0, -1-ago)
		var records []string
		for i, text := range texts {
			at := day.Add(9*time.Hour + time.Duration(20+ago*17+i*325)*time.Minute)
			records = append(records, "<!-- "+at.Format(time.DateTime)+" -->\n"+text)
		}
		if err := os.WriteFile(
			home.Path("memories", "daily", day.Format(time.DateOnly)+".md"),
			[]byte(strings.Join(records, "\n\n")),
			0o600,
		); err != nil {
			return err
		}
	}
	return nil
}
