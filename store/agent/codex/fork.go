package codex

import (
	"hash/maphash"
	"slices"

	"cairn/store/transcript"
)

// original is a message of the thread that a legacy fork or a subagent copied.
type original struct {
	sum     uint64
	prompt  bool
	rollout string
	number  int
}

var seed = maphash.MakeSeed()

func fingerprint(m transcript.Message) uint64 {
	id := m.CallID
	if len(m.Calls) > 0 {
		id = m.Calls[0].ID
	}
	return maphash.Comparable(seed, [3]string{string(m.Role), id, m.Text})
}

// originalOf reports whether m is part of the history that was copied to the start of the rollout. A copy has new timestamps and
// no mark of where it ends, so it is compared with the thread that it came from. It may lack some messages, but no prompt.
func (p *parser) originalOf(m transcript.Message) (from original, copied bool) {
	if p.Copying == "" {
		return from, false
	}
	// A new subagent's copy has no speech, so its parent need not be read. A migrated one's has.
	if speech := m.Role == transcript.Person || m.Role == transcript.Assistant && m.Text != ""; p.segment.ownFrom > 0 && !speech {
		return from, true
	}
	if p.originals == nil {
		p.readOriginals()
	}
	for sum := fingerprint(m); p.Compared < len(p.originals); {
		from = p.originals[p.Compared]
		if p.Compared++; from.sum == sum {
			return from, true
		}
		if from.prompt {
			break
		}
	}
	p.Copying, p.originals = "", nil
	return from, false
}

// readOriginals reads the thread that is being copied. If it is gone or cannot be read, the copy is all that is left, and counts as new.
func (p *parser) readOriginals() {
	if slices.Contains(p.lineage, p.Copying) {
		return
	}
	parent := &parser{ctx: p.ctx, catalog: p.catalog, lineage: append(slices.Clone(p.lineage), p.Copying)}
	parent.emit = func(m transcript.Message) error {
		rollout, number := parent.source(parent.Count - 1)
		p.originals = append(p.originals, original{fingerprint(m), m.Role == transcript.Person, rollout, number})
		return nil
	}
	if parent.run(nil) != nil {
		p.err = p.ctx.Err()
	}
}
