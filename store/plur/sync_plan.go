package plur

import (
	"context"
	"fmt"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/plur/internal/merge"
	"cairn/store/plur/internal/remote"
)

// syncPlan is what one attempt means to do.
type syncPlan struct {
	result            SyncResult
	engrams, episodes *document         // the remote's, as they will be
	files             map[string][]byte // those of them that change
	pushedBase        merge.Base
}

// plan merges the store as it is now with the remote, and writes nothing. The plan is never nil.
func (r *syncRun) plan(ctx context.Context, fetched *remote.Copy, base merge.Base) (*syncPlan, error) {
	s := r.store
	p := &syncPlan{files: map[string][]byte{}, result: SyncResult{
		Remote: r.address.String(), Branch: fetched.Branch, DryRun: r.opts.DryRun,
		Episodes: EpisodeSync{Pushed: []Episode{}, Pulled: []Episode{}},
	}}
	local, err := s.reload(s.path(engramsFile), engramShape)
	if err != nil {
		return p, err
	}
	if p.engrams, err = r.readRemote(ctx, fetched, engramsFile, engramShape); err != nil {
		return p, err
	}
	merged, err := s.mergeEngrams(local, merge.Input{Remote: mergeRecords(p.engrams), Base: base, SharedOnly: r.sharedOnly})
	if err != nil {
		return p, err
	}
	p.pushedBase, p.result.Engrams = merged.Pushed, s.synced(merged.Push)
	s.reportPull(&p.result, merged)
	if err := p.stage(engramsFile, p.engrams, merged.Remote); err != nil || !r.opts.Episodes && len(merged.Moves) == 0 {
		return p, err
	}

	// Episodes that could not follow a renumbering should stop the sync before it starts.
	if local, err = s.reload(s.path(episodesFile), episodeShape); err != nil || !r.opts.Episodes {
		return p, err
	}
	if p.episodes, err = r.readRemote(ctx, fetched, episodesFile, episodeShape); err != nil {
		return p, err
	}
	episodes := merged.Episodes(mergeRecords(local), mergeRecords(p.episodes))
	p.result.Episodes = EpisodeSync{readEpisodes(episodes.Remote.Add), readEpisodes(episodes.Local.Add), episodes.Held, episodes.Refused}
	return p, p.stage(episodesFile, p.episodes, episodes.Remote)
}

func (r *syncRun) readRemote(ctx context.Context, fetched *remote.Copy, name string, sh shape) (*document, error) {
	data, err := fetched.File(ctx, name)
	if err != nil || data == nil {
		return emptyDocument(sh), err
	}
	doc, err := parseDocument(fmt.Sprintf("%s on %s", name, r.address), sh, data, nil)
	if err != nil {
		return nil, store.Explain(err).Hintf("in a clone of the remote, mend the file or revert the commit that broke it, and push")
	}
	return doc, nil
}

// stage edits one of the remote's files.
func (p *syncPlan) stage(name string, doc *document, edits merge.Edits) error {
	doc.apply(edits)
	if changed, err := doc.settle(); err != nil || !changed {
		return err
	}
	if p.files[name] = []byte(doc.String()); len(p.files[name]) > maxFile {
		return store.Errorf(store.TooLong, "%s on the remote would be larger than %d MiB", name, maxFile>>20).
			Hintf("share fewer records, or start a new remote")
	}
	return nil
}

// mergeEngrams completes in with the store's side, and merges.
func (s *Store) mergeEngrams(local *document, in merge.Input) (merge.Plan, error) {
	// The history remembers ids that the file does not.
	next, err := s.nextID(local, s.now())
	if err != nil {
		return merge.Plan{}, err
	}
	in.Local, in.NextID = mergeRecords(local), next
	merged := merge.Merge(in)
	for _, n := range merged.Local.Add {
		// By a false hash PLUR would take another lesson for this one.
		if hash := contentHash(textAt(n, "statement")); textAt(n, "content_hash") != hash {
			set(n, "content_hash", hash)
		}
	}
	return merged, nil
}

func mergeRecords(doc *document) []merge.Record {
	records := make([]merge.Record, len(doc.records))
	for i := range doc.records {
		n := doc.records[i].tree()
		statement := textAt(n, "statement")
		records[i] = merge.Record{Node: n, Hash: contentHash(statement), Valid: doc.records[i].problem == ""}
		if normalize(statement) == "" { // all statements without a word have one hash
			records[i].Hash += statement
		}
	}
	return records
}

// apply makes the edits, which take effect when the document settles.
func (d *document) apply(edits merge.Edits) {
	for i, n := range edits.Replace {
		d.records[i].node = n
	}
	for _, n := range edits.Add {
		d.add(n)
	}
}

// reportPull fills in the store's side of a result.
func (s *Store) reportPull(result *SyncResult, merged merge.Plan) {
	result.Pulled, result.HeldBack, result.Refused = s.synced(merged.Pull), unsynced(merged.Held), unsynced(merged.Refused)
	result.Renumbered = make([]Renumbered, len(merged.Moves))
	for i, move := range merged.Moves {
		result.Renumbered[i] = Renumbered(move)
	}
}

func (s *Store) synced(changes []merge.Change) []Synced {
	list, own := make([]Synced, len(changes)), &source{path: s.path(engramsFile)}
	for i, c := range changes {
		list[i] = Synced{own.present(readEngram(c.Node), s.now()), c.New}
	}
	return list
}

func unsynced(skips []merge.Skip) []Unsynced {
	list := make([]Unsynced, len(skips))
	for i, skip := range skips {
		list[i] = Unsynced{skip.ID, string(skip.Reason)}
	}
	return list
}

func readEpisodes(nodes []*yaml.Node) []Episode {
	list := make([]Episode, len(nodes))
	for i, n := range nodes {
		list[i] = *readEpisode(n)
	}
	return list
}
