package mcp

import (
	"cmp"
	"context"

	"github.com/aymanbagabas/go-udiff"

	"cairn/skills"
	"cairn/store"
)

const aboutSkillManage = `Save a procedure as a skill, or improve one. Create a skill after a task that took five or more tool calls, after you got past an error or a dead end, after the user corrected your approach, and when asked to remember how to do something. Skip one-off work. If a skill that you followed was wrong or out of date, patch it at once. Ask the user before deleting one.

A SKILL.md begins with YAML front matter between --- lines, holding name and description. Then say when to use it, the steps with their exact commands, the pitfalls, and how to check the result.`

func (s *server) skillManageTool() tool {
	return s.forSkills(tool{
		name: "skill_manage", description: aboutSkillManage, writes: true, required: []string{"action", "name"},
		arguments: object{
			"action": choice("Prefer patch to edit, which rewrites all of SKILL.md.",
				"create", "patch", "edit", "delete", "write_file", "remove_file"),
			"name":        argument("string", "The skill's name: lower-case letters, digits and hyphens."),
			"content":     argument("string", "For create and edit: the whole of SKILL.md."),
			"category":    argument("string", "For create: a folder to group it under."),
			"old_string":  argument("string", "For patch: the text to replace, which must occur once."),
			"new_string":  argument("string", "For patch: what takes its place. It may be empty."),
			"replace_all": argument("boolean", "For patch: replace every occurrence."),
			"file_path": argument("string",
				"A file under references/, templates/, scripts/ or assets/. For patch and edit, SKILL.md if left out."),
			"file_content": argument("string", "For write_file: the whole file."),
		},
		truncationHint: "The change was made in full; skill_view shows the result.",
		run:            withArgs(s.skillManage),
	})
}

type manageCall struct {
	Action, Name, Category, Path string
	Content                      *string
	Old                          string  `json:"old_string"`
	New                          *string `json:"new_string"`
	All                          bool    `json:"replace_all"`
	FilePath                     string  `json:"file_path"`
	FileContent                  *string `json:"file_content"`
}

func (s *server) skillManage(ctx context.Context, call manageCall) (object, error) {
	home, err := s.writable("skills.write_approval")
	if err != nil {
		return nil, err
	}
	if s.home.Config().Bool("skills.write_approval", false) {
		return nil, store.Errorf(store.Blocked, "the user approves each change to a skill (skills.write_approval), and this server cannot ask them").
			Hintf("show them the change, for them to make")
	}
	written, err := call.apply(ctx, skills.Writer{Home: home}, s.masker())
	if err != nil {
		return nil, err
	}
	if err := s.syncPrompts(ctx); err != nil {
		written.Warnings = append(written.Warnings, "the prompts could not be brought up to date: "+err.Error())
	}
	reply := object{
		"message": written.Message, "name": written.Skill.Name, "path": written.Skill.Path, "skill_dir": written.Skill.Dir(),
		"changed": written.Changed, "warnings": written.Warnings,
	}
	if written.Diff != "" {
		reply["diff"] = written.Diff
	}
	return reply, nil
}

// apply makes the change. It distinguishes empty text from a missing argument, so that a mistaken call erases nothing.
func (c manageCall) apply(ctx context.Context, w skills.Writer, m masker) (none skills.Written, _ error) {
	content := cmp.Or(c.FileContent, c.Content)
	c.FilePath = cmp.Or(c.FilePath, c.Path) // skill_view takes both
	switch {
	case c.Name == "":
		return none, errMissing("name")
	case (c.Action == "create" || c.Action == "edit") && c.Content == nil:
		return none, errMissing("content")
	case (c.Action == "write_file" || c.Action == "remove_file") && c.FilePath == "":
		return none, errMissing("file_path")
	case c.Action == "write_file" && content == nil:
		return none, errMissing("file_content")
	case c.Action == "patch" && c.New == nil:
		return none, errMissing("new_string")
	}
	switch c.Action {
	case "create":
		if err := refuseMasks(*c.Content); err != nil {
			return none, err
		}
		return w.Create(ctx, c.Name, c.Category, *c.Content)
	case "edit":
		return c.write(ctx, w, m, *c.Content)
	case "patch":
		return c.patch(ctx, w, m)
	case "delete":
		return w.Delete(ctx, c.Name)
	case "write_file":
		return c.write(ctx, w, m, *content)
	case "remove_file":
		return w.RemoveFile(ctx, c.Name, c.FilePath)
	}
	return none, errUnknownAction(c.Action, "create, patch, edit, delete, write_file or remove_file")
}

// stored returns the text of the file that c changes, or "" if the writer will find none.
func (c manageCall) stored(ctx context.Context, home store.Home) (string, error) {
	catalog, err := skills.Load(ctx, home, skills.Options{})
	if err != nil {
		return "", err
	}
	skill, err := catalog.Find(c.Name)
	if err != nil {
		return "", err
	}
	name := cmp.Or(c.FilePath, "SKILL.md")
	file, err := skill.ReadFile(name)
	if store.Is(err, store.NotFound) {
		return "", nil
	}
	return store.UnixLines(file.Content), cmp.Or(err, refuseDotenv(skill, name))
}

// write replaces a file, and keeps each secret whose mask content still has.
func (c manageCall) write(ctx context.Context, w skills.Writer, m masker, content string) (none skills.Written, _ error) {
	if refuseMasks(content) != nil {
		stored, err := c.stored(ctx, w.Home)
		if err == nil {
			content, err = m.restore(stored, content)
		}
		if err != nil {
			return none, err
		}
	}
	return w.WriteFile(ctx, c.Name, c.FilePath, []byte(content))
}

// patch applies the change to the text as the client saw it, so that it can neither split a secret nor guess at one.
func (c manageCall) patch(ctx context.Context, w skills.Writer, m masker) (none skills.Written, _ error) {
	change := skills.Replacement{File: c.FilePath, Old: c.Old, New: *c.New, All: c.All}
	stored, err := c.stored(ctx, w.Home)
	if err != nil {
		return none, err
	}
	seen, name := m.Mask(stored), cmp.Or(c.FilePath, "SKILL.md")
	if seen == stored && refuseMasks(change.New) == nil {
		return w.Patch(ctx, c.Name, change)
	}
	edited, err := change.Apply(name, seen)
	if err != nil {
		return none, err
	}
	restored, err := m.restore(stored, edited)
	if err != nil {
		return none, err
	}
	written, err := w.Patch(ctx, c.Name, skills.Replacement{File: c.FilePath, Old: stored, New: restored})
	written.Diff = udiff.Unified(name, name, seen, edited) // a diff of the stored text could show part of a key of several lines
	return written, err
}
