package profile

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"cairn/store"
	"cairn/store/sessions"
)

const stateDB = "state.db"

// addConversations packs a copy of the session store. It goes in whole, so that it gives the same
// search results, and the secrets in it are only reported.
func (p *packer) addConversations(ctx context.Context, it item) error {
	p.progress.Report(0, 0, "copying conversations")
	db := sessions.New(p.home)
	defer db.Close()
	configured, others := map[string]bool{}, map[string]bool{}
	backup := filepath.Join(p.scratch, stateDB)
	err := db.Backup(ctx, backup, func(session, text string) {
		if !configured[session] && p.known.in(text) {
			configured[session] = true
		}
		if !others[session] && store.Redact(text) != text {
			others[session] = true
		}
	})
	if store.Is(err, store.Damaged) {
		damage := store.Explain(err)
		return damage.Hintf("%s; or export the rest with --no-sessions", damage.Hint)
	} else if err != nil {
		return err
	}
	p.warnings = append(p.warnings, db.Warnings()...)
	maps.DeleteFunc(others, func(session string, _ bool) bool { return configured[session] })
	p.warnOfSecrets(configured, "THE ARCHIVE HOLDS A CONFIGURED CREDENTIAL, a secret quoted in")
	p.warnOfSecrets(others, "what looks like a secret is in")

	file, err := os.Open(backup)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := p.begin(it, info.Size()); err != nil {
		return err
	}
	_, err = io.Copy(p.tar, &watched{ctx: ctx, r: file, size: info.Size(), progress: p.progress, note: "MiB of conversations"})
	return err
}

func (p *packer) warnOfSecrets(holders map[string]bool, finding string) {
	const next = "keep the archive private, or export again with --no-sessions"
	if holders[""] {
		p.warnf("%s %s, outside any conversation; %s", finding, stateDB, next)
	}
	delete(holders, "")
	switch ids := slices.Sorted(maps.Keys(holders)); len(ids) {
	case 0:
	case 1:
		p.warnf("%s 1 conversation (%s); %s", finding, ids[0], next)
	default:
		p.warnf("%s %d conversations (%s); %s", finding, len(ids), some(ids), next)
	}
}
