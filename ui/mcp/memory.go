package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"cairn/search"
	"cairn/skills"
	"cairn/store"
	"cairn/store/guard"
	"cairn/store/memory"
	"cairn/store/tidy"
)

const aboutMemory = `Keep a fact for every later conversation. Save without being asked when the user corrects you, states a preference or tells you about themselves, and when you learn something lasting about their machines, projects or conventions. Write one short statement per entry.

Do not save progress on a task (session_search finds that), procedures (write a skill), secrets, or what is quick to look up again.

memory_context reads the entries, and each reply of this tool holds them as they are now. Whatever is loaded costs room in every conversation. When a file is full, the reply proposes what to merge or drop; make room and add the new entry in one call, with "operations".`

func (s *server) memoryTool() tool {
	step := object{
		"action":   choice("What to do.", "add", "patch", "replace", "remove"),
		"content":  argument("string", "The entry to add, the new words for patch, or the whole new entry for replace."),
		"old_text": argument("string", "Words, in the same case, that only one entry holds. Patch changes just these."),
		"new_text": argument("string", "Another name for content."),
	}
	var targets []string
	for _, spec := range s.mem.Specs() {
		if !spec.Generated || spec.Loading == memory.AtStart { // there can be hundreds of the others, and an edit of one does not last
			targets = append(targets, string(spec.Target))
		}
	}
	targetHelp := `"user" for who the user is and what they prefer; "memory", the default, for the rest.`
	if !slices.Equal(targets, []string{"memory", "user"}) {
		targetHelp = fmt.Sprintf("The memory file to change; %q by default.", s.mem.Default())
	}
	if types := s.mem.Spec(s.mem.Default()).Types; len(types) > 0 {
		step["type"] = choice("The kind of a new entry.", types...)
		step["entry_id"] = argument("string", "An entry's id, in the place of old_text.")
	}
	arguments := object{
		"target":     choice(targetHelp, targets...),
		"operations": listOf("Several changes to one target, made all or none. Only the final size has to fit.", step),
	}
	if s.home.Layout().Guest { // only Markdown files can repeat an entry
		arguments["line"] = argument("integer", "Only after an error that says the file repeats the entry: the line of the copy to change.")
	}
	maps.Copy(arguments, step)
	return tool{
		name: "memory", description: aboutMemory, arguments: arguments, writes: true, run: s.memory,
		truncationHint: "memory_search finds any entry.",
	}
}

func (s *server) memory(ctx context.Context, arguments json.RawMessage) (object, error) {
	home, err := s.writable("memory.write_approval")
	if err != nil {
		return nil, err
	}
	files := s.mem.WithClient(home.Client)
	unmasked, checked, err := s.masker().unmaskCall(files, arguments)
	if err != nil {
		return s.currentState(ctx, arguments, err), err
	}
	if s.home.Config().Bool("memory.write_approval", false) {
		id, err := files.Stage(files.Default(), unmasked)
		reply := s.currentState(ctx, arguments, err)
		if err == nil {
			reply["staged"], reply["pending_id"] = true, id
			reply["message"] = "Nothing is saved yet: the change waits for the user's approval."
		}
		return reply, err
	}
	file, err := files.Admitting(checked...).Apply(ctx, files.Default(), unmasked)
	if err != nil {
		return s.currentState(ctx, arguments, err), err
	}
	reply := s.masker().state(file, "entries")
	if file.Limit > 0 {
		reply["usage"] = fmt.Sprintf("%d%% — %s %s", memory.Percent(file.Used+file.Shared, file.Limit), reply["usage"], unitOf(file))
	}
	reply["done"], reply["message"], reply["warnings"] = true, file.Summary+".", file.Warnings
	reply["note"] = "This is on disk, and will be in your instructions from the next connection. Do not repeat the call."
	if file.Loading != memory.AtStart {
		reply["note"] = "This is on disk. " + file.Shortfall() + " Do not repeat the call."
	}
	return reply, nil
}

// currentState describes the file that a call left unchanged, with ways to make room if it was full.
func (s *server) currentState(ctx context.Context, arguments json.RawMessage, failure error) object {
	var call struct{ Target string }
	if json.Unmarshal(arguments, &call) != nil {
		return object{}
	}
	file, err := readTarget(s.mem, call.Target)
	if err != nil {
		return object{}
	}
	reply := s.masker().state(file, "current_entries")
	reply["entries"] = reply["current_entries"]
	switch {
	case store.Is(failure, store.OverBudget):
		reply["hint"] = `Send one call whose "operations" shorten, merge or remove entries and then add the new one. ` +
			`A proposal's "drops" are entries that can go, and "keep" is what stays or takes their place; write its "skill" first, if it has one. ` +
			`"pairs" are the most alike entries: judge whether one repeats or updates the other.`
		if plan, err := tidy.Propose(ctx, s.mem, file, skills.Shelf(s.home), time.Now()); err == nil {
			reply["proposals"], reply["pairs"] = plan.Proposals, plan.Pairs
		}
	case store.Is(failure, store.Ambiguous):
		reply["matches"] = s.masker().matches(file, arguments)
	}
	return reply
}

// state gives a file's size, and its entries under key.
func (m masker) state(file memory.File, key string) object {
	entries := make([]string, len(file.Entries))
	for i, entry := range file.Entries {
		entries[i] = m.entryText(entry)
	}
	used := humanize.Comma(int64(file.Used))
	usage := used + " " + unitOf(file) + ", with no limit"
	if file.Limit > 0 {
		usage = used + "/" + humanize.Comma(int64(file.Meter().Room()))
	}
	return object{
		"target":      file.Target,
		key:           entries,
		"entry_count": len(entries),
		"used":        file.Used,
		"limit":       file.Limit,
		"unit":        file.Unit,
		"usage":       usage,
	}
}

func unitOf(file memory.File) string { return strings.Replace(file.Unit, "characters", "chars", 1) }

// entryText returns an entry's text, unless that is kept out of the model's snapshot and the guard too
// would refuse it. Its first words are enough to remove it by.
func (m masker) entryText(entry memory.Entry) string {
	const prefixLen = 16
	if entry.HiddenByHermes && entry.Flagged {
		return "[withheld by the guard] " + truncate(m.Mask(entry.Text), prefixLen)
	}
	return entry.Text
}

// matches returns the entries among which a call could not choose.
func (m masker) matches(file memory.File, arguments json.RawMessage) []string {
	var call memoryCall
	found := []string{}
	if json.Unmarshal(arguments, &call) != nil {
		return found
	}
	words := strings.TrimSpace(cmp.Or(call.OldText, call.Content))
	for _, entry := range file.Entries {
		if words != "" && strings.Contains(m.Mask(entry.Text), words) {
			found = append(found, m.entryText(entry))
		}
	}
	return found
}

// readTarget reads the file that a call names, or the default if it names none.
func readTarget(files *memory.Store, name string) (memory.File, error) {
	target, err := files.Resolve(name)
	if err != nil {
		return memory.File{}, err
	}
	return files.Read(target)
}

// memoryCall is the arguments of the memory tool, or of one step of a batch.
type memoryCall struct {
	Target     string       `json:"target"`
	Action     string       `json:"action"`
	Content    string       `json:"content"`
	OldText    string       `json:"old_text"`
	NewText    string       `json:"new_text"`
	EntryID    string       `json:"entry_id"`
	Type       string       `json:"type"`
	Line       int          `json:"line"`
	Operations []memoryCall `json:"operations"`
}

func (c memoryCall) patches() bool {
	return c.Action == "patch" || slices.ContainsFunc(c.Operations, memoryCall.patches)
}

// patchMasked turns a patch of an entry that holds a secret into a replacement of the entry as the client sees it,
// so that a patch can neither match a part of the secret nor uncover it.
func (m masker) patchMasked(file memory.File, step *memoryCall) error {
	patch, err := memory.NewPatch(step.OldText, cmp.Or(step.Content, step.NewText))
	if err != nil || !slices.ContainsFunc(file.Texts(), m.Holds) {
		return err
	}
	found := slices.DeleteFunc(file.Texts(), func(entry string) bool {
		_, err := patch.Apply(m.Mask(entry))
		return store.Is(err, store.NoMatch)
	})
	switch {
	case len(found) == 0:
		return store.Errorf(store.NoMatch, "no entry of %s holds %q", file.Name(), step.OldText).Hintf("quote its words as they stand")
	case len(found) > 1:
		return store.Errorf(store.Ambiguous, "%d entries hold %q", len(found), step.OldText).Hintf("quote words that only one of them holds")
	case !m.Holds(found[0]):
		return nil
	}
	step.Action, step.OldText, step.NewText = "replace", m.Mask(found[0]), ""
	step.Content, err = patch.Apply(step.OldText)
	return err
}

// unmaskCall rewrites a call that quotes masked entries so that it names, and keeps, what is stored. It also
// returns the new entries that hold a stored secret: the guard has passed them in their masked form.
func (m masker) unmaskCall(files *memory.Store, arguments json.RawMessage) (_ json.RawMessage, checked []string, _ error) {
	var call memoryCall
	if json.Unmarshal(arguments, &call) != nil || !strings.Contains(encode(call), guard.Mask) && !call.patches() {
		return arguments, nil, nil //nolint:nilerr // the store explains a malformed call
	}
	file, err := readTarget(files, call.Target)
	if err != nil {
		return nil, nil, err
	}
	var steps []*memoryCall
	for i := range call.Operations {
		steps = append(steps, &call.Operations[i])
	}
	if steps == nil {
		steps = append(steps, &call)
	}
	replaced := make([]string, len(steps)) // the entry that each step takes away
	for i, step := range steps {
		if step.Action == "remove" {
			step.OldText, step.Content, step.NewText = cmp.Or(step.OldText, step.Content), "", ""
		}
		if step.Action == "patch" {
			if err := m.patchMasked(file, step); err != nil {
				return nil, nil, err
			}
		}
		if step.Action != "add" {
			if step.OldText, err = m.resolveQuote(file.Texts(), step.OldText); err != nil {
				return nil, nil, err
			}
			replaced[i], _ = file.Find(memory.Containing(cmp.Or(step.EntryID, step.OldText))) // the store reports a miss
		}
	}
	for i, step := range steps {
		edited := cmp.Or(step.Content, step.NewText)
		if step.Content, err = m.restore(replaced[i], edited); err != nil { // a batch may merge entries
			step.Content, err = m.restore(strings.Join(slices.Compact(slices.Clone(replaced)), "\n"), edited)
		}
		if err != nil {
			return nil, nil, err
		}
		if step.Content != edited && !m.Holds(edited) && guard.Scan(store.UnixLines(edited)).Allowed() {
			checked = append(checked, step.Content)
		}
	}
	return json.RawMessage(encode(call)), checked, nil
}

func (s *server) memorySearchTool() tool {
	finder := search.New(s.mem, s.db)
	logs, readers := "", "session_search or skill_view"
	scope := choice("Where to look; all by default.", "all", "memory", "skills", "sessions", "engrams")
	if s.mem.Has(memory.Daily) {
		logs, readers = "daily logs, ", "session_search, skill_view or daily_log"
		scope = choice(
			"Where to look; all by default. Memory takes in the daily logs.",
			"all",
			"memory",
			"daily",
			"skills",
			"sessions",
			"engrams",
		)
	}
	return tool{
		name: "memory_search",
		description: "Search memory entries, " + logs + "skills, conversations and engrams together. Use it when you need something " +
			"from the past and do not know where it is kept, or what words it used. Follow a result up by its ref, with " + readers + ".",
		arguments: object{
			"query": argument("string", "What to find."),
			"mode":  choice("Keyword, the default, needs the same words; semantic goes by meaning; deep uses both.", "keyword", "semantic", "deep"),
			"scope": scope,
			"limit": argument("integer", "How many results: 5 by default, at most 50."),
		},
		required:       []string{"query"},
		truncationHint: "Follow a result up by its ref, or lower the limit.",
		run: withArgs(func(ctx context.Context, call findCall) (object, error) {
			found, err := finder.Find(ctx, call.query())
			m := s.masker()
			for i, r := range found.Results {
				found.Results[i].Text, found.Results[i].Title = m.MaskExcerpt(r.Text), m.MaskExcerpt(r.Title)
			}
			return toReply(found, err)
		}),
	}
}

type findCall struct {
	Query string
	Mode  search.Mode
	Scope search.Layer
	Limit flexInt
}

func (c findCall) query() search.Query {
	q := search.Query{Text: c.Query, Mode: c.Mode, Limit: c.Limit.clamp(5, 50)}
	if c.Scope != "" && c.Scope != "all" {
		q.Layers = []search.Layer{c.Scope}
	}
	if c.Scope == search.Memory {
		q.Layers = append(q.Layers, search.Daily)
	}
	return q
}
