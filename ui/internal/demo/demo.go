// Package demo builds the sample homes that --demo opens: half a year of one developer's
// conversations with an agent, and the memory and skill use that resulted from them.
//
// The folder home is copied as it is. The folder conversations is played from oldest to newest, and
// the memory files, the stored prompts and the skills' counters are derived from that, so they always
// agree. The agent's mistakes are deliberate: a duplicate, an outdated entry, a misheard one, and a
// useful one that it dropped to make room.
//
// The folder claude is the same developer's smaller Claude Code home, with its projects.
package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
)

//go:embed home conversations all:claude
var data embed.FS

// Build fills home with the sample, dated so that its last conversation is just before now. It leaves
// no journal, so there is nothing to undo. It is InUse unless home is empty or missing.
func Build(ctx context.Context, home store.Home, now time.Time) error {
	if err := home.Writable(); err != nil {
		return err
	}
	if err := copyFiles(home); err != nil {
		return err
	}
	scripts, err := loadScripts(now)
	if err != nil {
		return err
	}
	mem := memory.New(home)
	p, err := newPlayer(ctx, mem, scripts[0].start)
	if err != nil {
		return err
	}
	if err := record(ctx, home, p, scripts); err != nil {
		return err
	}
	if err := errors.Join(p.skills.save(home), p.notes.save(ctx, mem), writeLogs(mem, now), writeEngrams(home, scripts, now)); err != nil {
		return err
	}
	return errors.Join(writePending(mem, now), os.RemoveAll(home.Own()), markSeen(ctx, home, now))
}

func copyFiles(home store.Home) error {
	if err := os.MkdirAll(home.Dir, 0o700); err != nil {
		return err
	}
	present, err := os.ReadDir(home.Dir)
	if err != nil {
		return err
	}
	if len(present) > 0 {
		return store.Errorf(store.InUse, "%s is not empty", home.Dir).Hintf("build the sample in an empty folder")
	}
	files, err := fs.Sub(data, "home")
	if err != nil {
		return err
	}
	return os.CopyFS(home.Dir, files)
}

// record plays each script, and stores the conversations.
func record(ctx context.Context, home store.Home, p *player, scripts []script) (err error) {
	db := sessions.New(home, sessions.DefaultPath(home))
	defer func() { err = errors.Join(err, db.Close()) }()
	for _, s := range scripts {
		if err := recordOne(ctx, db, p, s); err != nil {
			return fmt.Errorf("sample conversation at %s: %w", s.When, err)
		}
	}
	return nil
}

func recordOne(ctx context.Context, db *sessions.DB, p *player, s script) error {
	opts := sessions.StartOptions{
		ID: s.id, Title: s.Title, Source: s.Source, Model: s.Model, SystemPrompt: p.prompt(s), Time: s.start,
		Parent: s.parentID, Cwd: s.folder,
	}
	if s.DelegatedBy != "" {
		opts.Relation = sessions.Delegate
	}
	messages, err := p.play(s)
	if err != nil {
		return err
	}
	estimateUsage(s.Model, opts.SystemPrompt, messages)
	if _, err := db.Start(ctx, opts); err != nil {
		return err
	}
	if err := db.Append(ctx, s.id, messages...); err != nil || s.Open {
		return err
	}
	return db.End(ctx, s.id, s.endReason, messages[len(messages)-1].Time.Time)
}
