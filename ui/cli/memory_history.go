package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/themes"
)

func (m *memoryGroup) historyStore() *history.History {
	return history.New(m.store(), m.app.Sessions())
}

// observe journals the files that a command shows, so that history can tell what changes next.
// Reading must work where nothing can be written, so a failure is left for history to report.
func (m *memoryGroup) observe(cmd *cobra.Command) { _ = m.store().Observe(cmd.Context()) }

// timeline returns the history of the named file, or else of all.
func (m *memoryGroup) timeline(cmd *cobra.Command) (history.Timeline, error) {
	var day string
	if m.date != "" {
		log, err := m.note()
		if err != nil {
			return history.Timeline{}, err
		}
		day = log.Date
	}
	t, err := m.historyStore().Timeline(cmd.Context())
	if m.namedTargets(cmd) != nil {
		t.Versions = slices.DeleteFunc(t.Versions, func(v history.Version) bool { return v.Target != m.target || day != "" && v.Date != day })
	}
	return t, err
}

// printWithHistory presents an undo, a redo or a restore. In JSON the history comes with the file.
func (m *memoryGroup) printWithHistory(ctx context.Context, file memory.File, err error) error {
	if err != nil || !m.out.JSON {
		return m.printSaved(file, err)
	}
	t, err := m.historyStore().Timeline(ctx)
	if err != nil {
		m.out.Warn("the change is made, but the history cannot be read: " + err.Error())
	}
	return m.out.Result(struct {
		memory.File
		Versions []history.Version `json:"versions"`
	}{file, t.Versions}, "")
}

func (m *memoryGroup) history() *cobra.Command {
	var limit uint
	var gone bool
	cmd := &cobra.Command{
		Use:   "history [WORDS]",
		Short: "Show every change to memory, newest first",
		Long: `Show the changes made by cairn, by the agent and by anything else, back to the oldest stored conversation.
It covers any identity, scratchpad and daily logs too. With WORDS, show the changes
to entries that hold them.`,
		Example: "  cairn memory history --gone\n  cairn memory history postgres",
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := m.timeline(cmd)
			if err != nil {
				return err
			}
			t.Versions = slices.DeleteFunc(t.Versions, func(v history.Version) bool {
				return !v.Matches(strings.Join(args, " ")) || gone && !t.Lost(v)
			})
			if limit > 0 {
				t.Versions = t.Versions[:min(limit, uint(len(t.Versions)))]
			}
			if len(t.Versions) == 0 {
				m.out.Notef("No changes to show.")
			}
			return m.out.Text(t, func(w io.Writer) { writeVersions(w, t.Versions, m.shortIDs(cmd.Context())) })
		},
	}
	cmd.Flags().UintVar(&limit, "limit", 0, "show at most `N` changes")
	cmd.Flags().BoolVar(&gone, "gone", false, "show only the changes that removed an entry which is still gone")
	return cmd
}

// shortIDs returns a function that gives a session's id as lists show it.
func (m *memoryGroup) shortIDs(ctx context.Context) func(id string) string {
	return func(id string) string { return m.app.Sessions().ShortID(ctx, id) }
}

func writeVersions(w io.Writer, versions []history.Version, short func(id string) string) {
	for i, v := range versions {
		if i > 0 {
			fmt.Fprintln(w)
		}
		by := cmp.Or(v.Client, v.By)
		switch {
		case v.Probable:
			by = "probably session " + short(v.SessionID)
		case v.SessionID != "":
			by = "session " + short(v.SessionID)
		case v.Generated && by == store.ByOutside:
			by = "generated"
		}
		if v.SessionDeleted {
			by += " (deleted)"
		}
		if v.Unconfirmed {
			by += " (may have failed)"
		}
		fmt.Fprintf(w, "%s  %s  %s  %s\n", v.Name, v.When("2006-01-02 15:04"), v.File, by)
		if len(v.Added)+len(v.Removed)+len(v.Fragments) == 0 {
			fmt.Fprintln(w, " ", v.Summary)
		}
		fmt.Fprint(w, prefixLines("- an entry that held:", v.Fragments...), prefixLines("-", v.Removed...), prefixLines("+", v.Added...))
	}
}

// prefixLines returns each text on indented lines of its own, the first of which starts with mark.
func prefixLines(mark string, texts ...string) string {
	var out strings.Builder
	for _, text := range texts {
		fmt.Fprintf(&out, "  %s %s\n", mark, strings.ReplaceAll(text, "\n", "\n    "))
	}
	return out.String()
}

func (m *memoryGroup) restore() *cobra.Command {
	var words string
	cmd := &cobra.Command{
		Use:   "restore [VERSION] [--entry TEXT]",
		Short: "Bring back an entry, or a whole version of a file",
		Long: `Make a file what it was just after VERSION, asking first if newer entries would go.
With --entry, put back only the past entry that holds TEXT, and drop nothing. Either can be undone.`,
		Example: "  cairn memory restore --entry \"power cut\"\n  cairn memory restore 3fa9c21e",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			single := cmd.Flag("entry").Changed
			if len(args) == 0 && !single {
				return store.Errorf(store.BadArguments, "nothing was named to restore").
					Hintf("give a version from `cairn memory history`, or --entry TEXT")
			}
			if err := m.app.Home().Writable(); err != nil {
				return err
			}
			t, err := m.timeline(cmd)
			if err != nil {
				return err
			}
			m.out.Warn(t.Warnings...)
			among := t.Versions
			if len(args) > 0 {
				v, err := t.Find(args[0])
				if err != nil {
					return err
				}
				among = []history.Version{v}
			}
			if !single {
				return m.restoreVersion(cmd, t, among[0])
			}
			v, entry, err := t.FindEntry(words, among)
			if err != nil {
				return err
			}
			file, err := m.historyStore().RestoreEntry(cmd.Context(), v, entry)
			return m.printWithHistory(cmd.Context(), file, err)
		},
	}
	cmd.Flags().StringVar(&words, "entry", "", "restore only the entry that holds `TEXT`")
	return cmd
}

func (m *memoryGroup) restoreVersion(cmd *cobra.Command, t history.Timeline, v history.Version) error {
	plan, err := t.Plan(v)
	if err != nil {
		return err
	}
	if len(plan.Drops) > 0 {
		question := fmt.Sprintf("restoring %s drops newer entries of %s:\n%sGo ahead?", v.Name, v.File, prefixLines("-", plan.Drops...))
		if err := m.out.Confirm(cmd.Context(), question); err != nil {
			return err
		}
	}
	file, err := m.historyStore().Restore(cmd.Context(), plan)
	for _, entry := range plan.Drops {
		file.Warnings = append(file.Warnings, "dropped, until `cairn memory undo`: "+entry)
	}
	return m.printWithHistory(cmd.Context(), file, err)
}

func (m *memoryGroup) why() *cobra.Command {
	return &cobra.Command{
		Use:   "why TEXT",
		Short: "Show the conversation that wrote an entry, and its earlier versions",
		Long: "Show the conversation that wrote the entry holding TEXT, what you had just said, and the same for\n" +
			"each earlier version. TEXT may be in any case, and from an earlier version or an entry that is gone.",
		Example: `  cairn --demo memory why "floating-point euros"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			targets := m.namedTargets(cmd)
			if targets == nil {
				// The copy that the agent is sent comes before one in a file behind it.
				others := slices.DeleteFunc(m.store().Targets(), func(t memory.Target) bool { return t == m.target })
				targets = append([]memory.Target{m.target}, others...)
			}
			answer, err := m.historyStore().WhyWords(cmd.Context(), args[0], targets...)
			if err != nil {
				return err
			}
			return m.out.Text(answer, func(w io.Writer) {
				writeWhy(w, answer, m.store().Name(answer.Target), m.app.Commands().Cairn, m.shortIDs(cmd.Context()))
			})
		},
	}
}

func writeWhy(w io.Writer, a history.Answer, file, cairn string, short func(id string) string) {
	field := func(label, text string) {
		if text != "" {
			fmt.Fprintf(w, "  %-9s %s\n", label, oneLine(text))
		}
	}
	showCommand := func(sessionID string, message int64) {
		command := cairn + " sessions show " + short(sessionID)
		if message != 0 {
			command += fmt.Sprintf(" --around %d", message)
		}
		field("read", command)
	}
	if a.Gone {
		file = "No longer in " + file
	}
	fmt.Fprintf(w, "%s: %s\n", file, a.Entry)
	for i, o := range a.Versions {
		fmt.Fprintf(w, "\n%s, %s\n", o.Description(), localMinute(o.Time))
		field("in", o.Name)
		field("you said", o.Said)
		if o.Text != a.Entry {
			field("wrote", o.Text)
		}
		if i == len(a.Versions)-1 {
			field("replaced", o.Replaced)
		}
		field("note", o.Caveat())
		if o.SessionID != "" && !o.SessionDeleted {
			showCommand(o.SessionID, o.MessageID)
		}
	}
	if caveat := a.Caveat(); caveat != "" {
		fmt.Fprintln(w, "\n"+caveat)
	}
	if a.FirstSeen != nil && !a.FirstSeen.Time.IsZero() {
		fmt.Fprintf(w, "\nIts first known version was there by %s.\n", localMinute(a.FirstSeen.Time))
	}
	for _, hit := range a.Mentions {
		fmt.Fprintf(w, "\nOnly a mention, %s\n", localMinute(hit.Time))
		field("in", hit.Title)
		field(hit.Role, hit.Snippet)
		showCommand(hit.SessionID, hit.MessageID)
	}
}

// oneLine puts text on one line, and cuts what may be pages of pasted text.
func oneLine(text string) string {
	const longest = 400
	line := []rune(textfmt.OneLine(themes.Line(text)))
	if len(line) > longest {
		line = append(line[:longest], '…')
	}
	return string(line)
}
