package plur

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/plur/internal/merge"
	"cairn/store/plur/internal/remote"
)

// pushAttempts is how often a sync merges anew because someone else pushed first.
const pushAttempts = 8

// SyncOptions says how to sync.
type SyncOptions struct {
	// Remote is a git address, or the name of a remote of the store's own
	// repository. By default it is the one last given, else origin.
	Remote   string
	DryRun   bool // only report
	Episodes bool // push and pull episodes too

	// Confirm, if set, is shown the plan before anything is pushed, and stops the sync by
	// returning an error. It is called again if a later attempt would push anything more.
	Confirm func(SyncResult) error
}

// SyncResult is what a sync did, or would do. Its ids are those after the sync.
type SyncResult struct {
	Remote string `json:"remote"` // without credentials
	Branch string `json:"branch"`
	Commit string `json:"commit"` // "" unless something was pushed
	DryRun bool   `json:"dry_run"`

	Engrams    []Synced     `json:"engrams"` // pushed
	Pulled     []Synced     `json:"pulled"`
	HeldBack   []Unsynced   `json:"held_back"` // of the store's records
	Refused    []Unsynced   `json:"refused"`   // of the remote's
	Renumbered []Renumbered `json:"renumbered"`
	Episodes   EpisodeSync  `json:"episodes"`
}

// Synced is an engram that arrives on one side, or changes there.
type Synced struct {
	Engram
	New bool `json:"new"`
}

// Unsynced is a record that stays on its own side.
type Unsynced struct {
	ID string `json:"id"`

	// Reason is private, local, personal_scope, retired, secret, quotes_private, invalid, unsafe or rewritten.
	Reason string `json:"reason"`
}

// Renumbered is an engram of the store that got a new id because the remote already uses its old one.
type Renumbered = merge.Move

// EpisodeSync is the part of a sync that [SyncOptions.Episodes] asks for.
type EpisodeSync struct {
	Pushed   []Episode `json:"pushed"`
	Pulled   []Episode `json:"pulled"`
	HeldBack int       `json:"held_back"`
	Refused  int       `json:"refused"`
}

// Sync merges the store with a git remote, record by record. It pushes no private or local engram and
// no local history, removes nothing on either side, and holds PLUR's lock only after the push.
//
// The errors are BadArguments, Unavailable for git and the remote, Conflict if others keep pushing
// first or PLUR syncs the store itself, Damaged or TooLong for a file on either side, ReadOnly, Busy and those of Confirm.
func (s *Store) Sync(ctx context.Context, opts SyncOptions) (SyncResult, error) {
	if !opts.DryRun {
		if err := s.home.Writable(); err != nil {
			return SyncResult{}, err
		}
	}
	run := &syncRun{
		store: s, opts: opts, approved: map[string]bool{}, parsed: map[string]merge.Record{},
		secrets: s.home.Secrets(), screened: map[string]bool{},
	}
	if err := run.prepare(ctx); err != nil {
		return SyncResult{}, err
	}
	if !opts.DryRun {
		// Two syncs at once would both push the same feedback. PLUR does not know this lock.
		lock, err := s.lock(ctx, s.path(syncStateFile))
		if err != nil {
			return SyncResult{}, err
		}
		defer lock.release()
		if run.state, err = readSyncState(s.path(syncStateFile)); err != nil {
			return SyncResult{}, err
		}
		if err := run.followMoves(ctx); err != nil { // those of a sync that was cut short
			return SyncResult{}, err
		}
	}
	for range pushAttempts {
		if result, again, err := run.attempt(ctx); !again {
			return result, err
		}
	}
	return SyncResult{}, store.Errorf(store.Conflict, "others pushed to %s first, %d times running", run.address, pushAttempts).
		Hintf("sync again in a moment")
}

// syncRun is one call of [Store.Sync].
type syncRun struct {
	store      *Store
	opts       SyncOptions
	address    remote.Address
	state      syncState
	sharedOnly bool
	approved   map[string]bool         // what Confirm has been shown
	parsed     map[string]merge.Record // by their text
	secrets    *guard.Secrets
	screened   map[string]bool // whether each text holds a secret

	pushErr  error  // why the last attempt failed
	pushedOn string // the tip on which that attempt stood
}

func (r *syncRun) prepare(ctx context.Context) (err error) {
	s := r.store
	if r.state, err = readSyncState(s.path(syncStateFile)); err != nil {
		return err
	}
	config, err := readSettings(s.path(configFile))
	if err != nil {
		return err
	}
	r.sharedOnly = textAt(config, "sync", "remote_type") == "shared"

	if origin, ok := remote.Named(ctx, s.dir, "origin"); ok && s.syncedByPLUR() {
		return store.Errorf(store.Conflict, "'plur sync' shares this store with %s, and syncing it both ways would count feedback twice", origin).
			Hintf("go on with 'plur sync'; or, to use cairn instead, run 'git -C %s remote remove origin' and name the remote here", s.dir)
	}

	name := cmp.Or(r.opts.Remote, r.state.Chosen)
	var named bool
	if r.address, named = remote.Named(ctx, s.dir, cmp.Or(name, "origin")); named {
		r.opts.Remote = name
		return nil
	}
	if name == "" {
		return store.Errorf(store.BadArguments, "the store in %s has no git remote", s.dir).
			Hintf("name one, which is then remembered: cairn engrams sync git@example.com:team/engrams.git")
	}
	r.address, err = remote.Parse(name, ".")
	r.opts.Remote = r.address.String()
	return err
}

// syncedByPLUR reports whether 'plur sync' has committed in the store's own repository. It reads the
// reflog, which a clone does not inherit, so another machine may still use the other tool.
func (s *Store) syncedByPLUR() bool {
	reflog, _ := store.ReadText(s.path(".git", "logs", "HEAD")) // most stores have none
	return strings.Contains(reflog.Text, "\tcommit: plur sync") || strings.Contains(reflog.Text, "): Initial PLUR engram store")
}

// attempt fetches, merges, pushes and pulls. If the push fails it asks for another
// attempt, which can tell whether that was because the remote had moved.
func (r *syncRun) attempt(ctx context.Context) (result SyncResult, again bool, err error) {
	fetched, err := remote.Fetch(ctx, r.address)
	if err != nil {
		return result, false, err
	}
	defer fetched.Close()
	if r.pushErr != nil && fetched.Tip == r.pushedOn {
		return result, false, r.pushErr
	}
	agreed, err := r.state.agreed(ctx, r.address, fetched)
	if err != nil {
		return result, false, err
	}
	plan, err := r.plan(ctx, fetched, agreed.Base)
	if err != nil || r.opts.DryRun {
		return plan.result, false, err
	}
	if len(plan.files) > 0 {
		if agreed, err = r.commit(ctx, fetched, plan, agreed); err != nil {
			return result, false, err
		}
		if r.pushErr, r.pushedOn = fetched.Push(ctx, agreed.Commit), fetched.Tip; r.pushErr != nil {
			return result, true, nil
		}
		plan.result.Commit = agreed.Commit
	}
	err = r.pull(ctx, plan, mergeBase{cmp.Or(plan.result.Commit, fetched.Tip), agreed.Base})
	if err != nil && plan.result.Commit != "" {
		cause := store.Explain(err)
		err = store.Errorf(cause.Code, "pushed, but could not pull: %w", err).Hintf("%s; then sync again", cause.Hint)
	}
	return plan.result, false, err
}

// commit has the plan confirmed, makes its commit, and notes that it is about to be pushed.
func (r *syncRun) commit(ctx context.Context, fetched *remote.Copy, plan *syncPlan, agreed mergeBase) (mergeBase, error) {
	if err := r.confirm(plan.result); err != nil {
		return agreed, err
	}
	// Without a mark of its own, the same feedback from two clones in one second would be one commit, and count once.
	message := fmt.Sprintf("Sync engrams\n\nEngrams added or changed: %d. Episodes added: %d.\n\nSync-Id: %s\n",
		len(plan.result.Engrams), len(plan.result.Episodes.Pushed), rand.Text())
	commit, err := fetched.Commit(ctx, message, plan.files)
	if err != nil {
		return agreed, err
	}
	if agreed.Commit != "" {
		r.state.Last = agreed
	}
	r.state.Pending = mergeBase{commit, plan.merged.Pushed}
	return r.state.Pending, r.state.write(r.store.path(syncStateFile))
}

func (r *syncRun) confirm(result SyncResult) error {
	var shown []string // not by id, which another attempt may change
	for _, e := range result.Engrams {
		shown = append(shown, e.Scope+"\x00"+e.Statement)
	}
	for _, e := range result.Episodes.Pushed {
		shown = append(shown, e.ID)
	}
	if r.opts.Confirm == nil || !slices.ContainsFunc(shown, func(key string) bool { return !r.approved[key] }) {
		return nil
	}
	for _, key := range shown {
		r.approved[key] = true
	}
	return r.opts.Confirm(result)
}

// pull brings the remote into the store. If an agent has written since the plan
// was made, it merges again, under PLUR's lock.
func (r *syncRun) pull(ctx context.Context, plan *syncPlan, agreed mergeBase) error {
	merged, base := plan.merged, plan.merged.Both
	err := r.advance(ctx, engramsFile, engramShape, func(doc *document) (_ syncState, err error) {
		if doc.String() != plan.local.String() {
			merged, err = r.mergeEngrams(doc, plan.engrams, agreed.Base)
			base = merged.Pulled
		}
		doc.apply(merged.Local)
		return syncState{
			Version: syncStateVersion, Chosen: r.opts.Remote, Remote: r.address.String(),
			Last: mergeBase{agreed.Commit, base}, Moves: merged.Moves,
		}, err
	})
	if err != nil {
		return err
	}
	r.store.reportPull(&plan.result, merged)
	// The engrams have their new ids, so an interrupt should not leave the episodes with the old.
	ctx = context.WithoutCancel(ctx)
	if !r.opts.Episodes {
		return r.followMoves(ctx)
	}
	return r.editEpisodes(ctx, func(local []merge.Record) merge.Edits {
		return merged.Episodes(local, r.records(plan.episodes)).Local
	})
}

// followMoves makes the episodes name renumbered engrams by their new ids.
func (r *syncRun) followMoves(ctx context.Context) error {
	if len(r.state.Moves) == 0 {
		return nil
	}
	return r.editEpisodes(ctx, (&merge.Plan{Moves: r.state.Moves}).Follow)
}

// editEpisodes makes edits, which must include following the moves.
func (r *syncRun) editEpisodes(ctx context.Context, edits func([]merge.Record) merge.Edits) error {
	return r.advance(ctx, episodesFile, episodeShape, func(doc *document) (syncState, error) {
		doc.apply(edits(r.records(doc)))
		state := r.state
		state.Moves = nil
		return state, nil
	})
}
