package tidy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/memory"
)

// Question is one thing that a [Review] asks: about one entry, about two, or about a model's wording.
type Question struct {
	Entries []Subject
	Why     string    // why it is asked, in lower case
	Dated   bool      // the entry may be out of date
	Wording *Proposal // set if it offers a model's text in place of Entries

	Answer string       // what was decided, in words; empty while it is open
	Cuts   []memory.Cut // what the answer changes
	both   bool         // the answer is to be remembered
}

// Subject is an entry, with its file.
type Subject struct {
	Target memory.Target
	Text   string
}

// IsPair reports whether the question is about two entries that are alike.
func (q Question) IsPair() bool { return len(q.Entries) == 2 && q.Wording == nil }

// Review makes room by asking a person. It holds their answers, and writes nothing.
// Its methods return a new review and do not modify the receiver.
type Review struct {
	plan     Plan
	answered []Question // in the order of their answers
	waiting  []Question // as they were first put, before any answer changed their entries
	cursor   int        // in Open, the question that the answering methods answer
	ticked   []string   // the entries picked from [Review.Remaining]
}

// NewReview starts with the word-for-word repeats dropped. It then asks about the longest entries, those that may be out
// of date, and the most alike pairs.
func NewReview(plan Plan) Review {
	r := Review{plan: plan}
	for _, repeat := range repeats(plan.file) {
		q := Question{Entries: []Subject{{plan.Target, repeat.Keep}, {plan.Target, repeat.Drop}}, Why: "the same, word for word"}
		q.Answer, q.Cuts = "Deleted a repeat", []memory.Cut{repeat.cut()}
		r.answered = append(r.answered, q)
	}
	for _, entry := range slices.Concat(plan.Longest, plan.Dated) {
		q := Question{Entries: []Subject{{plan.Target, entry.Text}}, Why: cmp.Or(entry.Why, "one of the longest entries")}
		q.Dated = entry.Why != ""
		if at := slices.IndexFunc(r.waiting, q.sameAs); at >= 0 {
			r.waiting[at] = q
		} else {
			r.waiting = append(r.waiting, q)
		}
	}
	for _, pair := range plan.ranked {
		r.waiting = append(
			r.waiting,
			Question{Entries: []Subject{{plan.Target, pair.A}, {pair.BTarget, pair.B}}, Why: "two entries that are alike"},
		)
	}
	return r
}

func (q Question) sameAs(other Question) bool {
	return slices.Equal(q.Entries, other.Entries) && q.Wording == other.Wording
}

// Answered returns the questions that have been answered, in order.
func (r Review) Answered() []Question { return r.answered }

// Open returns the questions still to be asked, with their entries as the answers so far have left them.
func (r Review) Open() (open []Question) {
	for _, q := range r.waiting {
		if q, ok := r.follow(q); ok {
			open = append(open, q)
		}
	}
	return open
}

// follow returns q with any entry that an answer reworded in its new words. It reports false if q no longer applies.
func (r Review) follow(q Question) (Question, bool) {
	q.Entries = slices.Clone(q.Entries)
	for _, earlier := range r.answered {
		for _, cut := range earlier.Cuts {
			for i, entry := range q.Entries {
				if entry.Target != cmp.Or(cut.In, r.plan.Target) || !slices.Contains(cut.Drop, entry.Text) || cut.DropsCopies() {
					continue
				}
				if cut.Add == "" || !q.IsPair() || earlier.Answer == movedAnswer {
					return q, false
				}
				q.Entries[i].Text = cut.Add
			}
		}
	}
	return q, !q.IsPair() || q.Entries[0] != q.Entries[1]
}

// Cursor returns the index in [Review.Open] of the question that the answering methods answer.
func (r Review) Cursor() int { return r.cursor }

// Select moves the cursor to the open question nearest to index.
func (r Review) Select(index int) Review {
	r.cursor = max(min(index, len(r.Open())-1), 0)
	return r
}

// current returns the question at the cursor, and its index in waiting.
func (r Review) current() (Question, int) {
	ahead := r.cursor
	for i, q := range r.waiting {
		if q, ok := r.follow(q); ok {
			if ahead--; ahead < 0 {
				return q, i
			}
		}
	}
	panic("tidy: no question is open")
}

func (r Review) answer(words string, cuts ...memory.Cut) Review {
	q, at := r.current()
	q.Answer, q.Cuts = words, cuts
	r.answered, r.waiting = append(slices.Clip(r.answered), q), slices.Delete(slices.Clone(r.waiting), at, at+1)
	return r.Select(r.cursor)
}

// Keep leaves the entries of the question as they are.
func (r Review) Keep() Review { return r.answer("Kept") }

// KeepBoth is Keep for a pair that is not to be asked about again. See [Review.KeptPairs].
func (r Review) KeepBoth() Review {
	r = r.answer("Kept both")
	r.answered[len(r.answered)-1].both = true
	return r
}

// Drop drops entry i of the question. In a pair, that depends on the other being there when the change is saved.
func (r Review) Drop(i int) Review {
	q, _ := r.current()
	cut := memory.Cut{Drop: []string{q.Entries[i].Text}, In: q.Entries[i].Target}
	if q.IsPair() {
		cut.Keep, cut.KeepIn = q.Entries[1-i].Text, q.Entries[1-i].Target
	}
	return r.answer("Deleted", cut)
}

// Rewrite puts text in the place of the question's entries. Two of different files are merged in the other file,
// which frees the most. The errors are those of [memory.Admits], and [store.OverBudget].
func (r Review) Rewrite(text string) (Review, error) {
	text = strings.TrimSpace(store.UnixLines(text))
	if err := memory.Admits(text); err != nil {
		return r, err
	}
	q, _ := r.current()
	cuts, words := []memory.Cut{{Add: text, In: q.Entries[len(q.Entries)-1].Target}}, "Shortened"
	for i, entry := range q.Entries {
		if entry.Target == cuts[0].In {
			cuts[0].Drop = append(cuts[0].Drop, entry.Text)
		} else {
			cuts = append(cuts, memory.Cut{Drop: []string{entry.Text}, In: entry.Target})
		}
		if i > 0 {
			words = "Merged"
		}
	}
	next := r.answer(words, cuts...)
	file := r.File(cuts[0].In)
	if used := next.usedIn(file); !file.Fits(used) {
		return r, store.Errorf(store.OverBudget, "%s would be %d over its limit", file.Name(), used-file.Meter().Room()).Hintf("use fewer words")
	}
	return next, nil
}

const movedAnswer = "Moved to a skill"

// Move answers with one of the proposals of [Review.Moves].
func (r Review) Move(p Proposal) Review { return r.answer(movedAnswer, p.cut()) }

// CannotMove says why the entry of the question must not become a skill, or returns "".
func (r Review) CannotMove() string {
	q, _ := r.current()
	_, refusal := r.plan.asSkill(r.Entry(q.Entries[0]))
	return refusal
}

// Moves lists the skills that the entry of the question could move to, best first. It reads the home's skills.
func (r Review) Moves(ctx context.Context) ([]Proposal, error) {
	q, _ := r.current()
	steps, refusal := r.plan.asSkill(r.Entry(q.Entries[0]))
	shelf, err := r.plan.shelf(ctx)
	if err != nil || refusal != "" {
		return nil, err
	}
	for _, cut := range r.cuts() {
		if cut.Skill != nil {
			shelf.Taken[cut.Skill.Name] = true
		}
	}
	return r.plan.movesOf(q.Entries[0].Text, steps, shelf), nil
}

// Back takes back the last tick, or else opens the last answered question again.
func (r Review) Back() Review {
	if n := len(r.ticked); n > 0 {
		r.ticked = r.ticked[:n-1]
	} else if n := len(r.answered); n > 0 {
		q := r.answered[n-1]
		q.Answer, q.Cuts, q.both = "", nil, false
		r.answered, r.waiting, r.cursor = r.answered[:n-1], append([]Question{q}, r.waiting...), 0
	}
	return r
}

// WithWordings asks first about the merges and shorter wordings that [Plan.Reword] added to plan.
func (r Review) WithWordings(plan Plan) Review {
	var asked []Question
	for _, p := range plan.Proposals {
		if p.ByModel() && containsAll(r.plan.file, p.Drops...) {
			q := Question{Why: p.Why, Wording: &p}
			for _, entry := range p.Drops {
				q.Entries = append(q.Entries, Subject{r.plan.Target, entry})
			}
			asked = append(asked, q)
		}
	}
	r.waiting, r.cursor = append(asked, r.waiting...), 0
	return r
}

// Refresh returns the review of a newer plan, with the answers and ticks that still apply.
func (r Review) Refresh(plan Plan) Review {
	next := NewReview(plan)
	stands := func(entry Subject) bool { return slices.Contains(next.standing(entry.Target), entry.Text) }
	for _, q := range slices.Concat(r.answered, r.waiting) {
		switch {
		case slices.ContainsFunc(q.Cuts, memory.Cut.DropsCopies): // the new review has made it again
		case slices.ContainsFunc(q.Entries, func(entry Subject) bool { return !stands(entry) }):
		case q.Answer != "":
			next.answered, next.waiting = append(next.answered, q), slices.DeleteFunc(next.waiting, q.sameAs)
		case q.Wording != nil:
			next.waiting = append(next.waiting, q)
		}
	}
	next.ticked = slices.DeleteFunc(slices.Clone(r.ticked), func(text string) bool { return !stands(Subject{plan.Target, text}) })
	return next
}

// standing returns the entries of a file as the answers leave them, ticks aside.
func (r Review) standing(target memory.Target) []string {
	entries := r.File(target).Texts()
	for _, q := range r.answered {
		for _, cut := range q.Cuts {
			if cmp.Or(cut.In, r.plan.Target) == target {
				entries = cut.After(entries)
			}
		}
	}
	return entries
}

// Remaining lists the entries that the answers leave in the file, the longest first. Any of them can be ticked.
func (r Review) Remaining() []Sized {
	var entries []memory.Entry
	for _, text := range r.standing(r.plan.Target) {
		entries = append(entries, r.Entry(Subject{r.plan.Target, text}))
	}
	return bySize(singles(entries))
}

// Ticked reports whether an entry is ticked to be dropped.
func (r Review) Ticked(entry string) bool { return slices.Contains(r.ticked, entry) }

// Tick ticks or unticks one of [Review.Remaining].
func (r Review) Tick(entry string) Review {
	if at := slices.Index(r.ticked, entry); at >= 0 {
		r.ticked = slices.Delete(slices.Clone(r.ticked), at, at+1)
	} else {
		r.ticked = append(slices.Clip(r.ticked), entry)
	}
	return r
}

func (r Review) cuts() []memory.Cut {
	cuts := []memory.Cut{}
	for _, q := range r.answered {
		cuts = append(cuts, q.Cuts...)
	}
	standing := r.standing(r.plan.Target)
	if drop := slices.DeleteFunc(slices.Clone(r.ticked), func(text string) bool { return !slices.Contains(standing, text) }); len(drop) > 0 {
		cuts = append(cuts, memory.Cut{Drop: drop})
	}
	return cuts
}

func (r Review) usedIn(file memory.File) int {
	return file.UsedAfter(slices.DeleteFunc(r.cuts(), func(cut memory.Cut) bool { return cmp.Or(cut.In, r.plan.Target) != file.Target })...)
}

// Freed returns how much the answers and ticks free in the file, in its unit.
func (r Review) Freed() int { return r.plan.Used - r.usedIn(r.plan.file) }

// Changes reports whether any answer or tick changes a file.
func (r Review) Changes() bool { return len(r.cuts()) > 0 }

// Plan returns the plan whose [Plan.Cuts] carry out the answers and ticks.
func (r Review) Plan() Plan {
	r.plan.answers = r.cuts()
	return r.plan
}

// KeptPairs returns the pairs for [memory.Store.KeepPairs].
func (r Review) KeptPairs() (pairs [][2]string) {
	for _, q := range r.answered {
		if q.both {
			pairs = append(pairs, [2]string{q.Entries[0].Text, q.Entries[1].Text})
		}
	}
	return pairs
}

// File returns one of the agent's memory files, as it was read.
func (r Review) File(target memory.Target) memory.File {
	for _, file := range r.plan.files() {
		if file.Target == target {
			return file
		}
	}
	return memory.File{}
}

// Entry describes an entry, which may be one that an answer wrote.
func (r Review) Entry(s Subject) memory.Entry {
	file := r.File(s.Target)
	if at := slices.IndexFunc(file.Entries, func(e memory.Entry) bool { return e.Text == s.Text }); at >= 0 {
		return file.Entries[at]
	}
	return memory.Entry{Text: s.Text, Chars: file.Chars(s.Text)}
}
