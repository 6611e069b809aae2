package changes

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cairn/skills"
	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sys/lazy"
)

const (
	manageTool = "skill_manage"
	skillFile  = "SKILL.md"
	wholeSkill = "." // the file of a skill that has no folder
)

var replacements = lazy.Regexp(`\((\d+) replacements?\)`)

// reply is the result of skill_manage or skill_view. A batch succeeds or fails whole.
type reply struct {
	Success, Staged bool
	Message         string
	Content         *string
	SkillDir        string `json:"skill_dir"`
}

func parseReply(call sessions.Call) (r reply, succeeded bool) {
	_ = json.NewDecoder(strings.NewReader(call.Result)).Decode(&r) // the agent may append a note, and an error may be plain text
	return r, r.Success && !r.Staged
}

// addCalls adds the writes of the calls that succeeded, as one change for each skill in a call.
func (t *trails) addCalls(calls, views []sessions.Call) {
	viewsIn := map[string][]sessions.Call{}
	for _, view := range views {
		viewsIn[view.SessionID] = append(viewsIn[view.SessionID], view)
	}
	slices.SortStableFunc(calls, func(a, b sessions.Call) int { return a.Time.Compare(b.Time.Time) })
	for _, call := range calls {
		r, ok := parseReply(call)
		if !ok {
			continue
		}
		changes := map[*trail]*Change{}
		for _, op := range call.SkillOperations() {
			e, ok := editOf(op, r)
			if !ok || !filepath.IsLocal(path.Join(op.Category, op.Name)) || !filepath.IsLocal(op.Name) {
				continue
			}
			s := t.named(op.Name, op.Category)
			if changes[s] == nil {
				changes[s] = s.newChange(Change{
					ID:   newID("call", call.SessionID, call.MessageID, call.ID, call.Arguments, op.Name),
					Time: call.Time, By: ByAgent, SessionID: skills.Optional(call.SessionID), MessageID: call.MessageID,
				})
			}
			e.at, e.change, e.viewed = call.Time.Time, changes[s], viewed(viewsIn[call.SessionID], call, op.Name, e.file)
			s.calls = append(s.calls, e)
		}
	}
}

// editOf returns the write of an operation. One that creates or deletes SKILL.md stands for the whole skill.
func editOf(op sessions.SkillOperation, r reply) (e edit, ok bool) {
	e.file = path.Clean(cmp.Or(filepath.ToSlash(op.File), skillFile))
	switch {
	case op.Action == "create" && op.Content != nil:
		e.file, e.before, e.after = skillFile, content{State: absent}, textContent(*op.Content)
	case op.Action == "patch" && op.Old != "":
		e.patch, e.matches = &skills.Replacement{Old: store.UnixLines(op.Old), New: store.UnixLines(op.New), All: op.All}, 1
		if m := replacements().FindStringSubmatch(r.Message); m != nil && op.All {
			e.matches, _ = strconv.Atoi(m[1]) // an overflow matches no count
		}
	case (op.Action == "edit" || op.Action == "patch") && op.Content != nil:
		e.file, e.after = skillFile, textContent(*op.Content)
	case op.Action == "write_file":
		e.after = textContent(op.FileContent)
	case op.Action == "remove_file":
		e.after.State = absent
	case op.Action == "delete":
		e.file, e.after.State = skillFile, absent
	default:
		return e, false
	}
	return e, filepath.IsLocal(e.file)
}

// readViews returns the skill_view calls of the sessions with a write that does not itself say what it replaced.
func (l *Log) readViews(ctx context.Context, calls []sessions.Call) ([]sessions.Call, error) {
	var ids []string
	for _, call := range calls {
		if slices.ContainsFunc(call.SkillOperations(), func(op sessions.SkillOperation) bool {
			return op.Action != "create" && strings.TrimSpace(op.New) == ""
		}) {
			ids = append(ids, call.SessionID)
		}
	}
	if slices.Sort(ids); len(ids) == 0 {
		return nil, nil
	}
	return l.db.CallsIn(ctx, slices.Compact(ids), "skill_view")
}

// viewed returns a file as the agent last read it before a call. It is unknown if the tool filled in a variable of the text.
func viewed(views []sessions.Call, call sessions.Call, name, file string) content {
	for _, view := range slices.Backward(views) {
		ops := view.SkillOperations()
		if view.MessageID >= call.MessageID || len(ops) != 1 || path.Base(ops[0].Name) != path.Base(name) ||
			cmp.Or(ops[0].File, skillFile) != file {
			continue
		}
		if r, ok := parseReply(view); ok && r.Content != nil && (file != skillFile || strings.HasPrefix(*r.Content, "---")) &&
			!strings.Contains(*r.Content, view.SessionID) && (r.SkillDir == "" || !strings.Contains(*r.Content, r.SkillDir)) {
			return textContent(*r.Content)
		}
	}
	return content{}
}
