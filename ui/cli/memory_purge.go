package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/history"
)

func (m *memoryGroup) purge() *cobra.Command {
	return &cobra.Command{
		Use:   "purge TEXT",
		Short: "Erase a secret from memory and from every copy that cairn keeps",
		Long: `Erase TEXT, in any case and for good, from memory, notes, pending writes, engrams, the journals, cairn's index and the trash.
Conversations, skills, settings and the agent's backups and logs are not changed; those that still hold TEXT are listed.`,
		Example: `  cairn memory purge "door code"`,
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return m.runPurge(cmd.Context(), args[0]) },
	}
}

func (m *memoryGroup) runPurge(ctx context.Context, text string) error {
	if err := m.app.Home().Writable(); err != nil {
		return err
	}
	p, err := m.historyStore().PlanPurge(ctx, text)
	if err != nil {
		return err
	}
	if p.Removes() {
		var preview strings.Builder
		for _, place := range p.Places() {
			preview.WriteString(prefixLines(place.Kind+":", place.Names...))
		}
		m.out.Notef("%s", m.app.Home().Secrets().Mask(strings.TrimSuffix(preview.String(), "\n")))
		if err := m.out.Confirm(ctx, "Purge the text from all of these? This cannot be undone."); err != nil {
			return err
		}
		if err := m.historyStore().Purge(ctx, p); err != nil {
			return err
		}
	}
	return m.out.Text(p, func(w io.Writer) { writePurge(w, p, m.shortIDs(ctx)) })
}

// offerPurge asks whether to purge the secret of an entry that has just been removed, if it held one.
func (m *memoryGroup) offerPurge(ctx context.Context, entry string) error {
	if !m.canAsk() {
		return nil
	}
	before, after, found := strings.Cut(m.app.Home().Secrets().Mask(entry), guard.Mask)
	if !found || strings.Contains(entry, guard.Mask) {
		return nil
	}
	if err := m.runPurge(ctx, strings.TrimSuffix(strings.TrimPrefix(entry, before), after)); !store.Is(err, store.Blocked) {
		return err
	}
	return nil // the user said no
}

func writePurge(w io.Writer, p history.Purge, short func(id string) string) {
	fmt.Fprintf(w, "Entries purged: %d from memory, %d from history. Journal records rewritten: %d. Files deleted: %d.\n",
		len(p.Entries), len(p.Past), p.Records, len(p.Own))
	if notes, engrams := len(p.Notes), len(p.Engrams)+len(p.Episodes); notes+engrams+len(p.Trash) > 0 {
		fmt.Fprintf(w, "Notes rewritten: %d. Engrams and episodes rewritten: %d. Erased from the trash: %d.\n", notes, engrams, len(p.Trash))
	}
	if p.SkillCopies {
		fmt.Fprintln(w, "The versions of skills that held it were dropped from cairn's copies.")
	}
	if p.Index {
		fmt.Fprintln(w, "It was erased from cairn's index of the conversations, and stays out of it.")
	}
	if p.Leftovers {
		fmt.Fprintln(w, "The unused space and search index of state.db were cleared.")
	}
	if len(p.Conversations)+len(p.Kept) == 0 {
		return
	}
	fmt.Fprintln(w, "These still hold the text; if it is a key or a password, change it:")
	for _, c := range p.Conversations {
		fmt.Fprintf(w, "  session %s  %s (%s)\n", short(c.SessionID), cmp.Or(c.Title, "untitled"), c.Places())
		if c.Delete != "" {
			fmt.Fprintf(w, "    to delete it: %s\n", c.Delete)
		} else {
			fmt.Fprint(w, prefixLines("  in", c.Files...))
		}
	}
	fmt.Fprint(w, prefixLines("file", p.Kept...))
}
