package plur

import (
	"context"
	"fmt"
	"strings"

	"cairn/store"
)

// Feedback records that an engram helped (signal "positive"), misled ("negative") or did neither
// ("neutral"). The first two move its strength, and start its decay again.
//
// An id may be cut to its end, such as 004. The errors are BadArguments, NotFound, Ambiguous, Busy,
// Damaged, and ReadOnly, which a pack's engram is too.
func (s *Store) Feedback(ctx context.Context, id, signal string) (Result, error) {
	if strings.TrimSpace(signal) == "" {
		return Result{}, store.Errorf(store.BadArguments, "the signal is empty").Hintf("choose one of positive, negative, neutral")
	}
	signal, err := choose("signal", signal, "positive negative neutral")
	if err != nil {
		return Result{}, err
	}
	return s.change(ctx, id, func(r *record, shown string) ([]event, string) {
		n, e, now := r.edit(), r.engram, s.now()
		counts := ensure(n, "feedback_signals", mapping("positive", 0, "negative", 0, "neutral", 0))
		set(counts, signal, countAt(counts, 0, signal)+1)
		if step := map[string]float64{"positive": 0.05, "negative": -0.1}[signal]; step != 0 {
			activation := ensure(n, "activation", newActivation(now))
			set(activation, "retrieval_strength", min(max(e.stored+step, 0), 1))
			set(activation, "last_accessed", day(now))
		}
		if signal == "positive" && e.Commitment != "" {
			set(n, "commitment", nextCommitment(e.Commitment))
		}
		return []event{{Event: "feedback_received", EngramID: shown, Data: map[string]any{"signal": signal}}},
			fmt.Sprintf("Noted %s feedback on %s.", signal, shown)
	})
}

// Forget takes back one learning of an engram, and retires it when none is left, or at once with force.
// Its record stays in the file. The id and the errors are as for [Store.Feedback].
func (s *Store) Forget(ctx context.Context, id string, force bool) (Result, error) {
	return s.change(ctx, id, func(r *record, shown string) ([]event, string) {
		if r.engram.Status == "retired" {
			return nil, shown + " is retired already."
		}
		left := max(r.engram.Writes-1, 0)
		if force {
			left = 0
		}
		n, data := r.edit(), map[string]any{"write_count_before": r.engram.Writes, "write_count_after": left}
		set(n, "write_count", left)
		if left > 0 {
			return []event{{Event: "engram_decremented", EngramID: shown, Data: data}},
				fmt.Sprintf("%s was learned %d times, and stays until it is forgotten as often: %d to go.", shown, r.engram.Writes, left)
		}
		set(n, "status", "retired")
		set(n, "updated_at", instant(s.now()))
		return []event{{Event: "engram_retired", EngramID: shown, Data: data}}, "Retired " + shown + "."
	})
}

// target finds the engram that a write is about.
func (s *Store) target(id string) (Engram, error) {
	if err := s.home.Writable(); err != nil {
		return Engram{}, err
	}
	all, err := s.readAll()
	if err != nil {
		return Engram{}, err
	}
	return all.find(id)
}

// change edits one engram in the file that holds it. edit is given its record and its whole id, and
// returns the events and the summary.
func (s *Store) change(ctx context.Context, id string, edit func(r *record, id string) ([]event, string)) (Result, error) {
	e, err := s.target(id)
	if err != nil {
		return Result{}, err
	}
	if e.from.readOnly {
		return Result{}, store.Errorf(store.ReadOnly, "%s belongs to %s, which is read-only", e.ID, e.Origin).
			Hintf("overrule it with 'cairn engrams correct %s STATEMENT'", e.ID)
	}
	var summary string
	doc, err := s.updateJournaled(ctx, e.from.path, engramShape, func(doc *document, change *store.Record) (events []event, _ error) {
		r := doc.engram(e.from, e.ID)
		if r == nil {
			return nil, noEngram(e.ID)
		}
		events, summary = edit(r, e.ID)
		change.Summary = summary
		return events, nil
	})
	if err != nil {
		return Result{}, err
	}
	return s.changed(e.from, doc, summary, e.ID), nil
}
