package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"cairn/store/guard"
	"cairn/store/memory"
	"cairn/ui/internal/output"
)

// memoryGroup is what the memory commands share.
type memoryGroup struct {
	env
	target  memory.Target
	date    string
	force   bool
	line    int
	kind    string
	details memory.Details
}

func (c env) memoryCommand() *cobra.Command {
	m := &memoryGroup{env: c, target: memory.Notes}
	cmd := group("memory", "Read and correct what the agent remembers",
		m.withDate(m.list(), memory.Scratchpad), m.withDate(m.read(), memory.Scratchpad), m.withDate(m.check(), memory.Scratchpad),
		m.search(), m.why(), m.write(), m.withDate(m.add()), m.withLine(m.patch()), m.withLine(m.withDetails(m.replace())),
		m.withLine(m.remove()), m.withLine(m.move()), m.edit(), m.apply(),
		m.pending(), m.withDate(m.history(), memory.Scratchpad), m.withDate(m.restore(), memory.Scratchpad), m.purge(),
		m.withNotes(m.undo(), memory.Scratchpad), m.withNotes(m.redo(), memory.Scratchpad),
		m.tidy(), m.suggest(), m.backfill(), m.repair(), m.split())
	cmd.Long = `Read and correct what the agent remembers. 'cairn memory list' shows its files.
Without --target, an edit goes to MEMORY.md, or for Codex to the home's AGENTS.md.`
	addTargetFlag(cmd, cmd.PersistentFlags(), "target", targetUsage, &targetFlag{target: &m.target})
	cmd.PersistentFlags().BoolVar(&m.force, "force", false, "store text that the guard refuses")
	return cmd
}

func (m *memoryGroup) withLine(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().IntVar(&m.line, "line", 0, "in a Markdown file that repeats the text, take the entry that starts on line `N`")
	return cmd
}

func (m *memoryGroup) store() *memory.Store {
	s := m.app.Memory().As(m.kind).With(m.details).OnLine(m.line)
	if m.force {
		s = s.Force()
	}
	if !m.out.JSON { // only JSON has the findings on each entry
		s = s.Unscanned()
	}
	return s
}

// namedTargets returns the target if --target was given, for the commands that otherwise cover every file.
func (m *memoryGroup) namedTargets(cmd *cobra.Command) []memory.Target {
	if cmd.Flag("target").Changed {
		return []memory.Target{m.target}
	}
	return nil
}

// files reads the named file, or else all. One that cannot be read is a warning if another can be.
func (m *memoryGroup) files(cmd *cobra.Command) (files []memory.File, err error) {
	if m.target.IsNote() {
		note, err := m.note()
		return []memory.File{note.File}, err
	}
	all, errs := m.store().ReadAll()
	files = []memory.File{}
	var warnings []string
	for i, file := range all {
		switch {
		case m.namedTargets(cmd) != nil && file.Target != m.target:
		case errs[i] != nil:
			err, warnings = errs[i], append(warnings, errs[i].Error())
		default:
			files, warnings = append(files, file), append(warnings, file.Warnings...)
		}
	}
	if len(files) == 0 && err != nil {
		return nil, err
	}
	m.out.Warn(warnings...)
	return files, nil
}

func (m *memoryGroup) list() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Show each memory file, how full it is and when it is loaded",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			m.observe(cmd)
			files, older, err := m.listed(cmd)
			if err != nil {
				return err
			}
			table := output.Table{Empty: "There is no daily log yet.", Columns: []output.Column{
				{Name: "TARGET", Whole: true},
				{Name: "ENTRIES", Right: true},
				{Name: "USED", Right: true},
				{Name: "LIMIT", Right: true},
				{Name: "FULL", Right: true},
				{Name: "PATH"},
			}}
			markdown := slices.ContainsFunc(files, memory.File.Markdown)
			if markdown { // these differ in their units, and in when they are loaded
				table.Columns = slices.Insert(table.Columns, 5, output.Column{Name: "UNIT", Whole: true}, output.Column{Name: "LOADED", Whole: true})
			}
			for _, f := range files {
				limit, full := strconv.Itoa(f.Meter().Room()), fmt.Sprintf("%d%%", f.Percent(f.Used))
				if f.Unlimited {
					limit, full = "-", "-"
				}
				row := []string{string(f.Target), strconv.Itoa(len(f.Entries)), strconv.Itoa(f.Used), limit, full}
				if markdown {
					row = append(row, f.Unit, f.Traits())
				}
				table.Rows = append(table.Rows, append(row, f.Path))
			}
			err = m.out.Table(map[string]any{"files": files, "older_logs": older}, table)
			if older > 0 {
				m.out.Notef("Older daily logs: %d; --target daily lists them all.", older)
			}
			return err
		},
	}
}

func (m *memoryGroup) read() *cobra.Command {
	return &cobra.Command{
		Use:     "read",
		Short:   "Print the entries of a memory file",
		Example: "  cairn memory read --target user\n  cairn memory read --target daily --date 2026-03-01",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if m.target.IsNote() {
				return m.readNote()
			}
			m.observe(cmd)
			file, err := m.store().Read(m.target)
			if err != nil {
				return err
			}
			if err := m.out.Result(file, "%s", entryListing(file)); err != nil {
				return err
			}
			m.noteHidden(file)
			if len(file.Entries) == 0 {
				m.out.Notef("%s has no entries; the agent adds them as it learns, and so does 'cairn memory add'.", file.Name())
			} else {
				m.out.Notef("%s", usageSummary(file))
			}
			return nil
		},
	}
}

// noteHidden says what the agent's model does not get of a file.
func (m *memoryGroup) noteHidden(file memory.File) {
	if file.Markdown() && file.Shortfall() != "" {
		m.out.Notef("%s", file.Shortfall())
	}
	for i, entry := range file.Entries {
		if entry.HiddenByHermes {
			m.out.Notef("Entry %d is hidden from the model: %s.", i+1, entry.HiddenReason)
		}
	}
}

func usageSummary(f memory.File) string {
	if f.Unlimited {
		return fmt.Sprintf("%s holds %d %s.", f.Name(), f.Used, f.Unit)
	}
	return fmt.Sprintf("%s is at %d/%d %s (%d%%).", f.Name(), f.Used, f.Meter().Room(), f.Unit, f.Percent(f.Used))
}

func formatUsage(used, limit int, unlimited bool) string {
	if unlimited {
		return strconv.Itoa(used)
	}
	return fmt.Sprintf("%d/%d", used, limit)
}

// entryListing is a file as read prints it. Entries that have types and ids come with them.
func entryListing(f memory.File) string {
	if f.Delimited() || f.Markdown() {
		return f.Text()
	}
	var b strings.Builder
	for _, e := range f.Entries {
		if e.Type == "" {
			fmt.Fprintln(&b, e.Text)
			continue
		}
		fmt.Fprintf(&b, "§ [%s] %s", e.Type, strings.ReplaceAll(e.Text, "\n\n", "\n  "))
		if label := strings.TrimSpace(e.Delivery + " " + e.ID); label != "" {
			fmt.Fprintf(&b, " (%s)", label)
		}
		fmt.Fprintln(&b)
	}
	return b.String()
}

func (m *memoryGroup) check() *cobra.Command {
	return &cobra.Command{
		Use:   "check [TEXT]",
		Short: "Ask the guard about a text, or about every stored entry",
		Long: `Say whether the write guard would refuse TEXT, and whether the agent would hide it from its model.
With no TEXT, judge the entries of every file, or of --target. Nothing is written, and a refusal is not a failure.`,
		Example: `  cairn memory check "Deploys need the VPN"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return m.checkStored(cmd)
			}
			verdict := guard.Scan(args[0])
			verdict.HiddenReason = m.store().Rules().HiddenReason(memory.Notes, verdict.Cleaned)
			verdict.HiddenByHermes = verdict.HiddenReason != ""
			return m.out.Text(verdict, func(w io.Writer) {
				fmt.Fprintln(w, verdict.Verdict)
				writeFindings(w, verdict)
				if verdict.Cleaned != args[0] {
					fmt.Fprintln(w, "  invisible or control characters would be removed")
				}
			})
		},
	}
}

func (m *memoryGroup) checkStored(cmd *cobra.Command) error {
	files, err := m.files(cmd)
	if err != nil {
		return err
	}
	var report strings.Builder
	entries, flagged := []memory.Checked{}, 0
	for _, file := range files {
		for i, entry := range file.Check() {
			entries = append(entries, entry)
			if len(entry.Findings) > 0 || entry.HiddenByHermes {
				flagged++
				fmt.Fprintf(&report, "%s entry %d: %s\n", file.Name(), i+1, entry.Verdict.Verdict)
				writeFindings(&report, entry.Verdict)
			}
		}
	}
	return m.out.Result(map[string]any{"entries": entries}, "%sEntries checked: %d. Refused or hidden: %d.", &report, len(entries), flagged)
}

func writeFindings(w io.Writer, verdict guard.Verdict) {
	for _, f := range verdict.Findings {
		fmt.Fprintf(w, "  %s: the text %s (“%s”)\n", f.Rule, f.Reason, f.Excerpt)
	}
	if verdict.HiddenByHermes {
		fmt.Fprintf(w, "  hidden from the model: %s\n", verdict.HiddenReason)
	}
}
