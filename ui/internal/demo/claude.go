package demo

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"cairn/store/agent/claude"
	"cairn/store/files"
)

// Project returns the folder in which the next session of the Claude Code sample would start.
func Project(user string) string { return filepath.Join(user, "code", "kilnbook") }

// BuildClaude writes a Claude Code home and its projects into user, which stands for the user's folder. Its faults are
// deliberate: the newest memories are past the line where MEMORY.md is cut, a personal skill shadows the project's,
// and the oldest conversation is about to be deleted.
func BuildClaude(user string, now time.Time) error {
	tree, err := fs.Sub(data, "claude/user")
	if err != nil {
		return err
	}
	scripts, err := readScripts("claude/conversations.yaml", now)
	p := claudePlayer{user: user, index: studioNotes()}
	if err := errors.Join(err, os.CopyFS(user, tree), files.MkdirAll(filepath.Join(Project(user), ".git"))); err != nil {
		return err
	}
	for _, s := range scripts {
		if err := p.play(s); err != nil {
			return err
		}
	}
	return nil
}

// studioNotes returns 198 lines of the kind of detail that fills a MEMORY.md.
func studioNotes() string {
	var text strings.Builder
	text.WriteString("# Kilnbook\n\n- The owner reads every diff, and prefers small commits.\n" +
		"- Payment webhooks can arrive twice: key them by id.\n\n## Studios\n")
	towns := strings.Fields("Alder Birch Cedar Dune Elm Fern Glen Heath Iris Juniper Kestrel Larch Moss North Oak Pine")
	for i := range 192 {
		studio := towns[i/12] + []string{" Clay", " Kiln", " Pottery"}[i/4%3]
		fmt.Fprintf(&text, "- %s"+[]string{
			" has %d wheels.", " closes bookings %d hours before a class.", " fires its kiln every %d days.", " refunds up to %d days ahead.",
		}[i%4]+"\n", studio, 3+i*7%11)
	}
	return text.String()
}

// claudePlayer writes conversations as Claude Code's transcripts, and the memory that they save.
type claudePlayer struct {
	user  string
	index string // MEMORY.md as it is now

	// The conversation that is being played.
	id, cwd string
	clock   time.Time
	rows    []object
}

func (p *claudePlayer) play(s script) error {
	p.id = fmt.Sprintf("%08x-0000-4000-8000-000000000000", crc32.ChecksumIEEE([]byte(s.Title)))
	p.cwd, p.clock, p.rows = filepath.Join(p.user, s.Project), s.start, nil
	dir := filepath.Join(p.user, ".claude", "projects", claude.Slug(p.cwd))
	var errs []error
	save := func(path, text string) {
		errs = append(errs, files.MkdirAll(filepath.Dir(path)), files.Write(path, []byte(text)), os.Chtimes(path, p.clock, p.clock))
	}
	for _, step := range s.Steps {
		switch {
		case step.User != "":
			p.add("user", step.User)
		case step.Agent != "":
			p.add("assistant", []object{{"type": "text", "text": step.Agent}})
		case step.Run != "":
			p.call("Bash", object{"command": step.Run}, step.Out)
		case step.Skill != "":
			p.call("Skill", object{"skill": step.Skill}, "Launching skill: "+step.Skill)
		default:
			topic, index := filepath.Join(dir, "memory", step.Patch+".md"), filepath.Join(dir, "memory", "MEMORY.md")
			text := fmt.Sprintf("---\nname: %s\ndescription: %s\nmetadata:\n  type: project\n  originSessionId: %s\n---\n\n%s\n",
				step.Patch, step.Out, p.id, step.New)
			result := p.call("Write", object{"file_path": topic, "content": text}, "Created "+topic)
			result["toolUseResult"] = object{"type": "create", "filePath": topic}
			last := p.index[strings.LastIndex(p.index, "\n- ")+1:]
			line := fmt.Sprintf("- [%s](%s.md) — %s\n", strings.ReplaceAll(step.Patch, "-", " "), step.Patch, step.Out)
			p.call("Edit", object{"file_path": index, "old_string": last, "new_string": last + line}, "Updated "+index)
			p.index += line
			save(topic, text)
			save(index, p.index)
		}
	}
	var transcript strings.Builder
	for _, row := range append(p.rows, object{"type": "ai-title", "aiTitle": s.Title, "sessionId": p.id}) {
		errs = append(errs, json.NewEncoder(&transcript).Encode(row))
	}
	save(filepath.Join(dir, p.id+".jsonl"), transcript.String())
	return errors.Join(errs...)
}

// add appends a row of the conversation, and returns it.
func (p *claudePlayer) add(role string, content any) object {
	n := len(p.rows)
	p.clock = p.clock.Add(25 * time.Second)
	message := object{"role": role, "content": content}
	row := object{
		"type": role, "uuid": fmt.Sprintf("%s%012d", p.id[:24], n+1), "parentUuid": nil, "sessionId": p.id, "cwd": p.cwd,
		"timestamp": p.clock.UTC(), "entrypoint": "cli", "message": message,
	}
	if n > 0 {
		row["parentUuid"] = p.rows[n-1]["uuid"]
	}
	if role == "assistant" {
		message["id"], message["model"] = row["uuid"], "claude-sonnet-4-5"
		message["usage"] = object{"input_tokens": 400, "output_tokens": 90, "cache_read_input_tokens": 18000 + 400*n}
	}
	p.rows = append(p.rows, row)
	return row
}

// call appends a tool call and its result, and returns the result's row.
func (p *claudePlayer) call(tool string, input object, output string) object {
	id := fmt.Sprintf("toolu_%s%d", p.id[:8], len(p.rows))
	p.add("assistant", []object{{"type": "tool_use", "id": id, "name": tool, "input": input}})
	return p.add("user", []object{{"type": "tool_result", "tool_use_id": id, "content": output}})
}
