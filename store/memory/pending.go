package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"cairn/store"
	"cairn/store/guard"
)

// Queue is the writes that the agent has staged for a person's approval.
type Queue struct {
	Approval bool      `json:"write_approval"` // whether the agent is set to stage its writes
	Pending  []Pending `json:"pending"`        // oldest first
}

// Pending is one staged write, and what approving it now would do.
type Pending struct {
	ID      string     `json:"id"`
	Target  Target     `json:"target"`           // empty if the record is damaged
	File    string     `json:"file"`             // what the target is called in this home
	Action  string     `json:"action"`           // add, replace, patch, remove or batch
	Summary string     `json:"summary"`          // in the agent's words, which need not be true
	Origin  string     `json:"origin"`           // foreground or background_review
	Client  string     `json:"client,omitempty"` // the agent that staged it through cairn
	Time    *time.Time `json:"created_at"`
	Stale   bool       `json:"stale"` // an entry that it was staged for has changed or gone

	// If the write no longer fits the file's entries, Added is the text that it carries, and
	// Removed the entry that a stale one was staged for.
	Added     []string `json:"added"`
	Removed   []string `json:"removed"`
	Used      int      `json:"used"`
	UsedAfter int      `json:"used_after"`
	Limit     int      `json:"limit"`

	Verdict      string          `json:"verdict"` // the guard's: allow or refuse; empty if the record is damaged
	Findings     []guard.Finding `json:"findings"`
	HiddenReason string          `json:"hidden_reason"` // why Hermes would keep the text from its model
	Problem      *store.Error    `json:"problem"`       // why approving would fail, or nil
}

// PendingDir returns the folder in which the agent stages its writes.
func (s *Store) PendingDir() string { return s.home.Path(stagedDir) }

// Pending lists the staged writes, each judged alone against the file as it stands. A record that
// cannot be read is listed with a [store.Damaged] problem. It takes no lock and writes nothing.
func (s *Store) Pending() (Queue, error) {
	queue := Queue{Approval: s.home.Config().Bool("memory.write_approval", false), Pending: []Pending{}}
	ids, err := s.stagedIDs()
	for _, id := range ids {
		if record, err := s.readStaged(id); !errors.Is(err, fs.ErrNotExist) {
			queue.Pending = append(queue.Pending, s.preview(record, err))
		}
	}
	slices.SortStableFunc(queue.Pending, func(a, b Pending) int {
		return cmp.Or(a.Time, &time.Time{}).Compare(*cmp.Or(b.Time, &time.Time{}))
	})
	return queue, err
}

// Approve makes a staged write as [Store.Apply] would, and then deletes its record. After a failure
// the record stays. The further errors are [store.NotFound] and [store.Damaged].
func (s *Store) Approve(ctx context.Context, id string) (File, error) {
	if err := cmp.Or(s.home.Writable(), s.findStaged(id)); err != nil {
		return File{}, err
	}
	record, err := s.readStaged(id)
	if err != nil {
		return File{}, err
	}
	steps, err := s.planAll(record.target, record.operations)
	if err != nil {
		return File{}, err
	}
	file, err := s.run(ctx, record.target, record.client, steps...)
	if err != nil {
		return File{}, err
	}
	if err := s.discard(id); err != nil {
		file.Warnings = append(file.Warnings, fmt.Sprintf("the write was made, but its record stays (%v); reject %s to remove it", err, id))
	}
	return file, nil
}

// Reject deletes a staged write, damaged or not, and returns what it was. [Store.Undo] puts it back in
// the queue. It is [store.NotFound] if there is no such write.
func (s *Store) Reject(ctx context.Context, id string) (Pending, error) {
	if err := cmp.Or(s.home.Writable(), s.findStaged(id)); err != nil {
		return Pending{}, err
	}
	rejected := s.preview(s.readStaged(id))
	if info, err := os.Lstat(s.stagedPath(id)); err == nil && !info.Mode().IsRegular() {
		return rejected, s.discard(id) // what a link leads to must be neither copied nor removed
	}
	return rejected, s.home.Update(ctx, scope, nil, func(tx *store.Tx) error {
		tx.Summary = "Rejected the pending write " + id
		return tx.Write(stagedDir+"/"+id+".json", nil)
	})
}

func (s *Store) discard(id string) error { return unlessGone(os.Remove(s.stagedPath(id))) }

// preview describes a staged write. damage is the error, if any, from reading its record.
func (s *Store) preview(record staged, damage error) Pending {
	p := Pending{
		ID: record.id, Target: record.target, Action: record.action, Summary: record.summary, Origin: record.origin,
		Client: record.client, Time: record.time, Added: []string{}, Removed: []string{}, Findings: []guard.Finding{},
	}
	if p.Target != "" {
		p.File = s.Name(p.Target)
	}
	err := damage
	if err == nil {
		p.scan(s.home.Dialect().Scanner, record.operations)
		err = s.dryRun(&p, record.operations)
	}
	if err != nil {
		p.Problem = store.Explain(err)
	}
	return p
}

// scan runs the guard on the text of operations, since the agent stages it unscanned.
func (p *Pending) scan(scanner guard.Scanner, operations []call) {
	p.Verdict = "allow"
	for _, operation := range operations {
		text := cmp.Or(operation.Content, operation.NewText)
		if operation.Action == "remove" || cleanDraft(text) == "" {
			continue
		}
		verdict := scanner.Scan(store.UnixLines(text))
		p.Added, p.HiddenReason = append(p.Added, cleanDraft(text)), cmp.Or(p.HiddenReason, verdict.HiddenReason)
		if len(verdict.Findings) > 0 {
			p.Verdict, p.Findings = verdict.Verdict, append(p.Findings, verdict.Findings...)
		}
	}
}

// dryRun applies the operations in memory, and returns the error that an approval would get.
// It continues after a guard refusal, so that a refused write still shows what it would change.
func (s *Store) dryRun(p *Pending, operations []call) error {
	d, err := s.load(s.readFile, p.Target)
	if err != nil {
		return err
	}
	p.Used, p.UsedAfter, p.Limit = d.used(d.entries), d.used(d.entries), d.Limit
	_, refusal := s.planAll(p.Target, operations)
	steps, err := s.Force().planAll(p.Target, operations)
	if err != nil {
		return cmp.Or(refusal, err)
	}
	entries := d.entries
	for i, step := range steps {
		if entries, _, err = s.applyStep(step, d, entries); err != nil {
			if p.Stale = errors.Is(err, errStale); p.Stale {
				p.Removed = []string{step.old.text}
			}
			return cmp.Or(refusal, atStep(i, len(steps), err))
		}
	}
	p.Added, p.Removed = append([]string{}, except(entries, d.entries)...), append([]string{}, except(d.entries, entries)...)
	p.UsedAfter = d.used(entries)
	if meter, ok := d.meter(entries); !ok {
		return cmp.Or(refusal, d.overBudget(meter))
	}
	return refusal
}
