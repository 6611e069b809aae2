package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/memory"
)

// listedDays is how many daily logs the list of all files shows.
const listedDays = 10

// withDate gives cmd the flag --date, which picks a daily log and so implies that target.
func (m *memoryGroup) withDate(cmd *cobra.Command, more ...memory.Target) *cobra.Command {
	cmd.Flags().StringVar(&m.date, "date", "", "use the daily log of `DAY`: YYYY-MM-DD, today or yesterday")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if !cmd.Flag("date").Changed {
			return nil
		}
		if m.namedTargets(cmd) != nil && m.target != memory.Daily {
			return store.Errorf(store.BadArguments, "the target %s has no dates", m.target).Hintf("use --target daily, or leave out --date")
		}
		return cmd.Flags().Set("target", string(memory.Daily))
	}
	return m.withNotes(cmd, more...)
}

func (m *memoryGroup) note() (memory.Note, error) { return m.store().Note(m.target, m.date) }

func (m *memoryGroup) readNote() error {
	note, err := m.note()
	if err != nil {
		return err
	}
	if err := m.out.Result(note, "%s", note.Content); err != nil {
		return err
	}
	switch {
	case len(note.Entries) > 0:
		m.out.Notef("%s", usageSummary(note.File))
	case m.target == memory.Daily:
		m.out.Notef("Nothing is logged for %s; 'cairn memory list --target daily' shows the days that have a log.", note.Date)
	case m.target == memory.Scratchpad:
		m.out.Notef("The scratchpad is empty; 'cairn scratchpad add' starts it.")
	default:
		m.out.Notef("There is no identity yet; 'cairn memory write --target identity' starts one.")
	}
	return nil
}

// listed returns the files that list shows: those named, or else all that hold something, with the
// newest daily logs alone. It also counts the logs that it leaves out.
func (m *memoryGroup) listed(cmd *cobra.Command) (files []memory.File, older int, err error) {
	if m.target == memory.Daily && m.date == "" {
		dates, err := m.store().DailyDates()
		return m.logs(dates), 0, err
	}
	if files, err = m.files(cmd); err != nil || m.namedTargets(cmd) != nil {
		return files, 0, err
	}
	identity, identityErr := m.store().Identity()
	list, listErr := m.store().Scratchpad()
	dates, datesErr := m.store().DailyDates()
	for _, err := range []error{identityErr, listErr, datesErr} {
		if err != nil && !store.Is(err, store.Unsupported) {
			m.out.Warn(err.Error())
		}
	}
	for _, file := range []memory.File{identity.File, list.File()} {
		if file.Used > 0 {
			files = append(files, file)
		}
	}
	shown := min(listedDays, len(dates))
	return append(files, m.logs(dates[:shown])...), len(dates) - shown, nil
}

// logs reads the logs of dates. One that cannot be read is a warning.
func (m *memoryGroup) logs(dates []string) []memory.File {
	files := []memory.File{}
	for _, date := range dates {
		if log, err := m.store().Daily(date); err != nil {
			m.out.Warn(err.Error())
		} else {
			files = append(files, log.File)
		}
	}
	return files
}

func (m *memoryGroup) search() *cobra.Command {
	var query string
	var limit int
	cmd := &cobra.Command{
		Use:   "search --query TEXT",
		Short: "Find the lines of the memory files that hold a text",
		Long: `Print each line of the memory files, and of any identity, scratchpad or daily log, that holds TEXT, in any case.
To search by meaning, or skills and conversations too, use 'cairn search'.`,
		Example: `  cairn memory search --query "release notes"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			found, err := m.store().Search(strings.Join(append([]string{query}, args...), " "), limit, m.namedTargets(cmd)...)
			if err != nil {
				return err
			}
			err = m.out.Text(found, func(w io.Writer) {
				for _, match := range found.Matches {
					fmt.Fprintf(w, "%s:%d: %s\n", match.File, match.Line, match.Text)
				}
			})
			if found.Total == 0 {
				m.out.Notef("No line holds that text.")
			} else if more := found.Total - len(found.Matches); more > 0 {
				m.out.Notef("%d more; --limit 0 shows them all.", more)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&query, "query", "", "look for `TEXT`")
	cmd.Flags().IntVar(&limit, "limit", 20, "show at most `N` lines; 0 is no limit")
	return m.withNotes(cmd, memory.Scratchpad)
}

func (m *memoryGroup) backfill() *cobra.Command {
	return &cobra.Command{
		Use:   "backfill",
		Short: "Note past conversations in the daily logs",
		Long: "Add a hand-off line for each past conversation, with its title and where it stopped, to the log of\n" +
			"that day. Secrets are redacted. A conversation that has its line does not get another.",
		Example: "  cairn memory backfill",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			done, err := m.app.Recorder().Backfill(cmd.Context(), m.out.Progress("Writing hand-off lines"))
			if err != nil {
				return err
			}
			return m.out.Result(done, "Added %s to the daily logs; %d already there, %d skipped as empty or still going on.",
				english.Plural(done.Added, "hand-off line", ""), done.Already, done.Skipped)
		},
	}
}
