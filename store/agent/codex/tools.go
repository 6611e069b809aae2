package codex

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store/sys/lazy"
	"cairn/store/sys/plainjson"
	"cairn/store/transcript"
)

// The names under which commands and patches are shown, however the model asked for them.
const (
	commandTool = "exec_command"
	patchTool   = "apply_patch"
)

// openCall is a call that has no output yet. A command or a patch is also recorded as an item, which says more:
// the files that really changed, and the commands that a script ran. So a call waits, and is shown only if no item is.
type openCall struct {
	ID     string
	Script bool // it is JavaScript that calls the other tools
	Shown  bool // as an item
	Record *heldRecord
}

func isCall(kind transcript.Value) bool {
	return kind.Is("function_call") || kind.Is("custom_tool_call") || kind.Is("local_shell_call")
}

func isScript(call transcript.Value) bool {
	return call.Get("type").Is("custom_tool_call") && call.Get("name").Is("exec")
}

func callID(item transcript.Value) string {
	return cmp.Or(item.Get("call_id").Text(), item.Get("id").Text())
}

// openCall returns the index in Calls of the call with that id, or -1.
func (p *parser) openCall(id string) int {
	return slices.IndexFunc(p.Calls, func(open *openCall) bool { return open.ID == id })
}

// addCall passes on a call as the model wrote it, and returns it.
func (p *parser) addCall(open *openCall) transcript.Call {
	r := p.load(open.Record)
	call := transcript.Call{ID: open.ID, Name: cmp.Or(r.payload.Get("name").Text(), "shell")}
	switch arguments := r.payload.Get("arguments"); {
	case arguments.IsString():
		call.Arguments = asJSON([]byte(arguments.Text()))
	case r.payload.Get("input").IsString():
		call.Arguments = jsonObject("input", r.payload.Get("input").Text())
	default:
		call.Arguments = asJSON(r.payload.Get("action"))
	}
	arguments := transcript.Value(call.Arguments)
	command := cmp.Or(arguments.Get("cmd").Text(), commandLine(arguments.Get("command")))
	dir := transcript.Resolve(p.Cwd, arguments.Get("workdir").Text())
	if call.Name == patchTool {
		call.Edits = transcript.PatchEdits(cmp.Or(arguments.Get("input").Text(), arguments.Get("patch").Text()), dir)
	} else if before, _, ok := strings.Cut(command, patchTool); ok {
		if cd := leadingCd().FindStringSubmatch(before); cd != nil {
			dir = transcript.Resolve(dir, cd[1])
		}
		call.Edits = transcript.PatchEdits(command, dir)
	}
	var skills []string
	for _, read := range skillRead().FindAllStringSubmatch(command, -1) {
		skills = append(skills, transcript.Resolve(dir, read[1]))
	}
	p.add(transcript.Message{Role: transcript.Assistant, Time: r.time(), Calls: []transcript.Call{call}, Skills: skills})
	return call
}

var (
	leadingCd = lazy.Regexp(`^\s*cd ['"]?([^'"&]+?)['"]? *&&`)
	// skillRead finds a skill that a command prints. Only the paginated format says which files a command read.
	skillRead = lazy.Regexp(`(?:^|[;&|\n])\s*(?:cat|head|nl|sed -n) [^;&|>\n]*?([^\s'";&|>]*SKILL\.md)`)
	// failedOutput matches how Codex heads the output of a call that failed.
	failedOutput = lazy.Regexp(`\A(?:Script failed|aborted|unsupported |(?:.*\n){0,3}(?:Exit code:|Process exited with code) -?[1-9])`)
)

// output passes on a call and its result, unless items have shown all that it did.
func (p *parser) output(item transcript.Value) {
	if !item.Get("call_id").IsString() && item.Get("name").IsString() { // Codex injects text in this form
		return
	}
	result := transcript.Message{Role: transcript.Tool, CallID: callID(item), Text: textOf(item.Get("output"), "")}
	if result.Text == "" && hasImage(item) { // the rest of the line was not read
		result.Text = imageText
	}
	if wrapped := transcript.Value(result.Text); wrapped.Get("metadata", "exit_code") != nil {
		result.Text, result.Failed = wrapped.Get("output").Text(), wrapped.Get("metadata", "exit_code").Int() != 0
	} else {
		result.Failed = failedOutput().MatchString(result.Text)
	}
	if at := p.openCall(result.CallID); at >= 0 {
		open := p.Calls[at]
		if p.Calls = slices.Delete(p.Calls, at, at+1); open.Shown && (!open.Script || !result.Failed) {
			return
		}
		call := p.addCall(open)
		result.ToolName = call.Name
		result.Failed = result.Failed || len(call.Edits) > 0 && !strings.Contains(result.Text, "Success. Updated")
	}
	if p.add(result); result.ToolName == "request_user_input" {
		p.notes(transcript.Value(result.Text))
	}
}

// notes passes on what the person typed beside the options that they picked in a form.
func (p *parser) notes(form transcript.Value) {
	for _, question := range form.Get("answers").Fields() {
		for answer := range question.Get("answers").Items() {
			if note, ok := strings.CutPrefix(answer.Text(), "user_note: "); ok {
				p.add(transcript.Message{Role: transcript.Person, Text: note})
			}
		}
	}
}

// addItem passes on a call that Codex recorded together with its result.
func (p *parser) addItem(call transcript.Call, result transcript.Message, skills []string) {
	at := p.openCall(call.ID)
	if at < 0 {
		at = slices.IndexFunc(p.Calls, func(open *openCall) bool { return open.Script })
	}
	if at >= 0 {
		p.Calls[at].Shown = true
	}
	p.add(transcript.Message{Role: transcript.Assistant, Calls: []transcript.Call{call}, Skills: skills})
	result.Role, result.CallID, result.ToolName = transcript.Tool, call.ID, call.Name
	p.add(result)
}

func (p *parser) command(id string, item transcript.Value) {
	command := commandLine(item.Get("command"))
	output := cmp.Or(item.Get("aggregated_output").Text(), item.Get("stdout").Text()+item.Get("stderr").Text())
	failed := item.Get("exit_code").Int() != 0 || item.Get("status").Is("failed") || item.Get("status").Is("declined")
	if item.Get("source").Is("user_shell") {
		p.addShell(command, output, failed)
		p.Shell = true
		return
	}
	dir := item.Get("cwd").Text()
	if u, err := url.Parse(dir); err == nil && u.Scheme == "file" {
		dir = u.Path
	}
	var skills []string
	for step := range item.Get("parsed_cmd").Items() {
		if path := step.Get("path").Text(); step.Get("type").Is("read") && filepath.Base(path) == "SKILL.md" && !failed {
			skills = append(skills, transcript.Resolve(cmp.Or(dir, p.Cwd), path))
		}
	}
	call := transcript.Call{ID: id, Name: commandTool, Arguments: jsonObject("cmd", command)}
	p.addItem(call, transcript.Message{Text: output, Failed: failed}, skills)
}

// addShell passes on a command that the person ran with !.
func (p *parser) addShell(command, output string, failed bool) {
	p.add(transcript.Message{Role: transcript.Tool, ToolName: "shell", Text: "$ " + command + "\n" + output, Failed: failed})
}

func (p *parser) fileChange(id string, item transcript.Value, failed bool) {
	edits, patch := changeEdits(item.Get("changes"), p.Cwd)
	result := transcript.Message{Text: item.Get("stdout").Text() + item.Get("stderr").Text(), Failed: failed}
	for _, edit := range edits {
		if edit.Whole && edit.Old != "" { // a file that is added may have been there before
			if result.Before == nil {
				result.Before = map[string]string{}
			}
			result.Before[edit.Path] = edit.Old
		}
	}
	p.addItem(transcript.Call{ID: id, Name: patchTool, Arguments: jsonObject("input", patch), Edits: edits}, result, nil)
}

func (p *parser) mcpCall(id string, item transcript.Value) {
	name := "mcp__" + item.Get("server").Text() + "__" + item.Get("tool").Text()
	result := transcript.Message{
		Text:   cmp.Or(textOf(item.Get("result", "content"), "\n"), item.Get("error", "message").Text()),
		Failed: item.Get("status").Is("failed"),
	}
	p.addItem(transcript.Call{ID: id, Name: name, Arguments: asJSON(item.Get("arguments"))}, result, nil)
}

// commandLine returns a command as it would be typed, without the shell that Codex puts around it.
func commandLine(command transcript.Value) string {
	var words []string
	for word := range command.Items() {
		words = append(words, word.Text())
	}
	if len(words) == 3 && slices.Contains([]string{"-lc", "-c", "-Command"}, words[1]) {
		return words[2]
	}
	return cmp.Or(command.Text(), strings.Join(words, " "))
}

// asJSON returns data if it is JSON, which a model's arguments need not be, and otherwise an object that holds it.
func asJSON(data []byte) string {
	if json.Valid(data) {
		return string(data)
	}
	return jsonObject("input", string(data))
}

func jsonObject(name, value string) string {
	return "{" + plainjson.Quote(name) + ":" + plainjson.Quote(value) + "}"
}
