package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/plur"
	"cairn/store/sys/textfmt"
)

func (g *engramsGroup) sync() *cobra.Command {
	var opts plur.SyncOptions
	cmd := &cobra.Command{
		Use:   "sync [REMOTE]",
		Short: "Share public engrams through a git remote",
		Example: `  cairn engrams sync git@example.com:team/engrams.git --dry-run
  cairn engrams sync git@example.com:team/engrams.git
  cairn engrams sync   # the remote given last time, else the store's origin`,
		Args: cobra.MaximumNArgs(1),
		RunE: g.run(func(cmd *cobra.Command, engrams *plur.Store, args []string) error {
			if len(args) == 1 && opts.Remote != "" && opts.Remote != args[0] {
				return store.Errorf(store.BadArguments, "two remotes are given").Hintf("give one, as the argument or with --remote")
			}
			// An unset shell variable must not send engrams to the remote of last time.
			if opts.Remote = cmp.Or(opts.Remote, strings.Join(args, "")); opts.Remote == "" && (len(args) == 1 || cmd.Flags().Changed("remote")) {
				return store.Errorf(store.BadArguments, "the remote is empty").Hintf("give its address, or leave it out")
			}
			opts.Confirm = func(plan plur.SyncResult) error {
				say := g.out.Announcef
				if g.out.Yes {
					say = g.out.Notef // the result lists them for a program
				}
				say("To push to %s, branch %s:", plan.Remote, plan.Branch)
				for _, line := range append(syncedLines(plan.Engrams, plan.Episodes.Pushed), heldBackLines(plan)...) {
					say("%s", line)
				}
				return g.out.Confirm(cmd.Context(), "Push? What is pushed cannot be taken back.")
			}
			result, err := engrams.Sync(cmd.Context(), opts)
			if err != nil {
				return err
			}
			g.out.Warn(refusals(result)...)
			return g.out.Text(result, func(w io.Writer) { writeSync(w, result) })
		}),
	}
	cmd.Flags().StringVar(&opts.Remote, "remote", "", "share through the git repository at `URL`, and remember it")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "show what would be pushed and pulled, and change nothing")
	cmd.Flags().BoolVar(&opts.Episodes, "episodes", false, "push and pull episodes too")
	return cmd
}

func writeSync(w io.Writer, r plur.SyncResult) {
	section := func(done, would string, lines []string) {
		if r.DryRun {
			done = would
		}
		if len(lines) > 0 {
			fmt.Fprintf(w, "%s:\n%s\n", done, strings.Join(lines, "\n"))
		}
	}
	pushed, pulled := syncedLines(r.Engrams, r.Episodes.Pushed), syncedLines(r.Pulled, r.Episodes.Pulled)
	var moved []string
	for _, move := range r.Renumbered {
		moved = append(moved, fmt.Sprintf("  %s → %s", move.From, move.To))
	}
	// A push has been listed before it was made, with what it holds back.
	if r.Commit == "" {
		section("", "Would push", pushed)
	}
	section("Pulled", "Would pull", pulled)
	section("Renumbered, to agree with the remote", "Would renumber, to agree with the remote", moved)
	if r.Commit == "" {
		for _, line := range heldBackLines(r) {
			fmt.Fprintln(w, line)
		}
	}
	switch {
	case len(pushed)+len(pulled) == 0:
		fmt.Fprintf(w, "Nothing to push to or pull from %s.", r.Remote)
	case r.DryRun:
		fmt.Fprintf(w, "Would push %d and pull %d, with %s. Nothing was changed.", len(pushed), len(pulled), r.Remote)
	default:
		fmt.Fprintf(w, "Pushed %d and pulled %d, with %s.", len(pushed), len(pulled), r.Remote)
	}
}

func syncedLines(engrams []plur.Synced, episodes []plur.Episode) (lines []string) {
	for _, e := range engrams {
		change := "changed"
		if e.Status == "retired" {
			change = e.Status
		} else if e.New {
			change = "new"
		}
		lines = append(lines, fmt.Sprintf("  %-7s  %s  %s", change, e.ID, textfmt.OneLine("["+e.Scope+"] "+e.Statement)))
	}
	for _, e := range episodes {
		lines = append(lines, "  episode  "+textfmt.OneLine(e.ID+" "+e.Summary))
	}
	return lines
}

// heldBackLines counts what is held back, by reason, with the way to share it.
func heldBackLines(r plur.SyncResult) (lines []string) {
	ids := map[string][]string{}
	for _, held := range r.HeldBack {
		ids[held.Reason] = append(ids[held.Reason], held.ID)
	}
	for _, why := range []struct {
		reason, words string
		listIDs       bool // few, and worth looking at
	}{
		{reason: "private", words: "private; to share one: cairn engrams correct ID STATEMENT --visibility public"},
		{reason: "local", words: "of the scope local; to share one: cairn engrams correct ID STATEMENT --scope project:NAME --visibility public"},
		{reason: "personal_scope", words: "of a personal scope, since PLUR's sync.remote_type is shared"},
		{reason: "retired", words: "forgotten before being shared"},
		{reason: "invalid", words: "invalid; 'cairn engrams list' says why"},
		{reason: "secret", words: "holding what looks like a secret", listIDs: true},
		{reason: "quotes_private", words: "quoting a private engram", listIDs: true},
		{reason: "rewritten", words: "whose statement the remote has replaced", listIDs: true},
	} {
		if held := ids[why.reason]; why.listIDs && len(held) > 0 {
			lines = append(lines, fmt.Sprintf("  %d %s: %s", len(held), why.words, strings.Join(held, ", ")))
		} else if len(held) > 0 {
			lines = append(lines, fmt.Sprintf("  %d %s", len(held), why.words))
		}
	}
	if n := r.Episodes.HeldBack; n > 0 {
		lines = append(lines, fmt.Sprintf("  %d of the episodes, for naming an engram that is not shared, holding a secret or being invalid", n))
	}
	if len(lines) == 0 {
		return nil
	}
	return append([]string{"Held back:"}, lines...)
}

func refusals(r plur.SyncResult) (warnings []string) {
	for _, refused := range r.Refused {
		why := "it is not a valid engram; mend it in a clone of the remote"
		switch refused.Reason {
		case "unsafe":
			why = "the guard refuses its text; look at it in a clone of the remote"
		case "rewritten":
			why = "its statement is not the one that you have under that id; to take it, forget yours and sync again"
		}
		warnings = append(warnings, fmt.Sprintf("%.40s on the remote is not pulled: %s", cmp.Or(refused.ID, "a record"), why))
	}
	if n := r.Episodes.Refused; n > 0 {
		warnings = append(warnings, fmt.Sprintf("not pulled, as invalid or refused by the guard: %d of the remote's episodes", n))
	}
	return warnings
}
