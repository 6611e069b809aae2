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
	local             *document         // the store's engrams, as they were merged
	merged            merge.Plan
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
	if p.engrams, err = r.readRemote(ctx, fetched, engramsFile, local); err != nil {
		return p, err
	}
	merged, err := r.mergeEngrams(local, p.engrams, base)
	if err != nil {
		return p, err
	}
	p.local, p.merged, p.result.Engrams = local, merged, s.synced(merged.Push)
	s.reportPull(&p.result, merged)
	if err := p.stage(engramsFile, p.engrams, merged.Remote); err != nil || !r.opts.Episodes && len(merged.Moves) == 0 {
		return p, err
	}

	// Episodes that could not follow a renumbering should stop the sync before it starts.
	if local, err = s.reload(s.path(episodesFile), episodeShape); err != nil || !r.opts.Episodes {
		return p, err
	}
	if p.episodes, err = r.readRemote(ctx, fetched, episodesFile, local); err != nil {
		return p, err
	}
	episodes := merged.Episodes(r.records(local), r.records(p.episodes))
	p.result.Episodes = EpisodeSync{readEpisodes(episodes.Remote.Add), readEpisodes(episodes.Local.Add), episodes.Held, episodes.Refused}
	return p, p.stage(episodesFile, p.episodes, episodes.Remote)
}

// readRemote reads the remote's counterpart of a local file.
func (r *syncRun) readRemote(ctx context.Context, fetched *remote.Copy, name string, local *document) (*document, error) {
	data, err := fetched.File(ctx, name)
	if err != nil || data == nil {
		return emptyDocument(local.shape), err
	}
	doc, err := parseDocument(fmt.Sprintf("%s on %s", name, r.address), local.shape, data, local)
	if err != nil {
		return nil, store.Explain(err).Hintf("in a clone of the remote, mend the file or revert the commit that broke it, and push")
	}
	return doc, nil
}

// stage edits one of the remote's files.
func (p *syncPlan) stage(name string, doc *document, edits merge.Edits) error {
	doc.apply(edits)
	if changed, err := doc.encodeEdits(); err != nil || !changed {
		return err
	}
	if p.files[name] = []byte(doc.String()); len(p.files[name]) > maxFile {
		return store.Errorf(store.TooLong, "%s on the remote would be larger than %d MiB", name, maxFile>>20).
			Hintf("share fewer records, or start a new remote")
	}
	return nil
}

func (r *syncRun) mergeEngrams(local, theirs *document, base merge.Base) (merge.Plan, error) {
	// The history also has the ids of engrams that were compacted away.
	next, err := r.store.nextID(local, r.store.now())
	if err != nil {
		return merge.Plan{}, err
	}
	merged := merge.Merge(merge.Input{
		Local: r.records(local), Remote: r.records(theirs), Base: base, NextID: next, SharedOnly: r.sharedOnly,
		HoldsSecret: r.holdsSecret,
	})
	for _, n := range merged.Local.Add {
		// With a wrong hash, PLUR would treat a different statement as a duplicate of this one.
		if hash := contentHash(textAt(n, "statement")); textAt(n, "content_hash") != hash {
			set(n, "content_hash", hash)
		}
	}
	return merged, nil
}

// holdsSecret remembers its answers, since most texts of a record are in every other too.
func (r *syncRun) holdsSecret(text string) bool {
	holds, known := r.screened[text]
	if !known {
		holds = r.secrets.Holds(text)
		r.screened[text] = holds
	}
	return holds
}

// records returns the records of a document with no pending edits. Most are on both sides, and are parsed once.
func (r *syncRun) records(doc *document) []merge.Record {
	records := make([]merge.Record, len(doc.records))
	for i, record := range doc.records {
		parsed, known := r.parsed[record.text]
		if !known {
			parsed.Node = record.tree()
			statement := textAt(parsed.Node, "statement")
			parsed.Wording = wording(statement)
			if parsed.Hash = contentHash(statement); normalize(statement) == "" {
				parsed.Hash += statement // all statements without a word have one hash
			}
			r.parsed[record.text] = parsed
		}
		parsed.Valid = record.problem == ""
		records[i] = parsed
	}
	return records
}

// apply makes the edits, which take effect at [document.encodeEdits].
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
	result.Renumbered = append([]Renumbered{}, merged.Moves...)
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
