package profile

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"cairn/store"
	"cairn/store/sessions/transfer"
)

const stateDB = "state.db"

// addConversations packs a copy of the session store.
func (p *packer) addConversations(ctx context.Context, it item) error {
	p.progress.Report(0, 0, "copying conversations")
	var mask transfer.Masker
	if !p.keepSecrets {
		mask = p.secrets.MaskCount
	}
	backup := filepath.Join(p.tempDir, stateDB)
	masked, err := transfer.Backup(ctx, p.db, backup, mask)
	if store.Is(err, store.Damaged) {
		damage := store.Explain(err)
		return damage.Hintf("%s; or export the rest with --no-sessions", damage.Hint)
	} else if err != nil {
		return err
	}
	p.warnings = append(p.warnings, p.db.Warnings()...)
	p.countMasked(stateDB, masked)

	file, err := os.Open(backup)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := p.writeHeader(it, info.Size()); err != nil {
		return err
	}
	_, err = io.Copy(p.tar, &progressReader{ctx: ctx, r: file, size: info.Size(), progress: p.progress, note: "MiB of conversations"})
	return err
}
