package mcp

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"cairn/skills"
	"cairn/store"
)

// forSkills takes the category out of a tool for an agent that has none.
func (s *server) forSkills(t tool) tool {
	if skills.OwnRules(s.home) {
		delete(t.arguments, "category")
	}
	return t
}

func (s *server) skillsListTool() tool {
	return s.forSkills(tool{
		name:        "skills_list",
		description: "List the skills, which are saved procedures, by name and description. Look here before a task that may have been done before, and load what fits with skill_view.",
		arguments: object{
			"category": argument("string", "List only this category."),
			"offset":   argument("integer", "How many skills to pass over: the next_offset of the last reply."),
		},
		truncationHint: "Go on from a later offset.",
		run:            withArgs(s.skillsList),
	})
}

func (s *server) visibleSkills(ctx context.Context) ([]skills.Skill, error) {
	catalog, err := skills.Load(ctx, s.home, skills.Options{})
	if err != nil {
		return nil, err
	}
	listing, err := catalog.List(false, skills.ByName)
	return listing.Skills, err
}

type listCall struct {
	Category string
	Offset   flexInt
}

func (s *server) skillsList(ctx context.Context, call listCall) (object, error) {
	offered, err := s.visibleSkills(ctx)
	if err != nil {
		return nil, err
	}
	offered = slices.DeleteFunc(offered, func(k skills.Skill) bool {
		return call.Category != "" && k.Scope == "" && string(k.Category) != call.Category
	})
	categories := []string{}
	for _, skill := range offered {
		if skill.Category != "" {
			categories = append(categories, string(skill.Category))
		}
	}
	reply := object{"categories": slices.Compact(categories), "total": len(offered), "hint": "Load one with skill_view(name)."}
	if len(offered) == 0 {
		reply["message"] = "No skills were found."
	}
	page, size := []object{}, 0
	for i := max(int(call.Offset), 0); i < len(offered); i++ {
		if size > maxPage {
			reply["next_offset"], reply["hint"] = i, fmt.Sprintf("The list goes on: repeat the call with offset %d.", i)
			break
		}
		item := object{"name": offered[i].Name, "description": offered[i].Description, "category": offered[i].Category}
		if offered[i].Scope != "" {
			item["scope"] = offered[i].Scope
		}
		page, size = append(page, item), size+len(encode(item))
	}
	reply["skills"], reply["count"] = page, len(page)
	return reply, nil
}

func (s *server) skillViewTool() tool {
	return tool{
		name:        "skill_view",
		description: "Load a skill's instructions and the names of its files; then follow them. With file_path, load one of those files instead, when the instructions send you to it.",
		arguments: object{
			"name":      argument("string", "The skill, as skills_list names it."),
			"file_path": argument("string", "A file in the skill's folder, such as references/api.md."),
			"path":      argument("string", "Another name for file_path."),
			"offset":    argument("integer", "Where to go on in a long text: the next_offset of the last reply."),
		},
		required:       []string{"name"},
		truncationHint: "Any file of the skill can still be loaded by its file_path.",
		run:            withArgs(s.skillView),
	}
}

type viewCall struct {
	Name, Path string
	FilePath   string `json:"file_path"`
	Offset     flexInt
}

func (s *server) skillView(ctx context.Context, call viewCall) (object, error) {
	if call.Name == "" {
		return nil, errMissing("name")
	}
	catalog, err := skills.Load(ctx, s.home, skills.Options{})
	if err != nil {
		return nil, err
	}
	skill, err := catalog.Find(call.Name)
	if err != nil {
		return availableSkills(catalog), err
	}
	if err := skill.Loadable(); store.Is(err, store.Unsupported) {
		return object{"readiness_status": "unsupported"}, err
	} else if err != nil {
		return object{"hint": "Do without this skill, or ask the user about it."}, err
	}
	doc, err := skill.Open()
	if err != nil {
		return nil, err
	}
	name := cmp.Or(call.FilePath, call.Path)
	if name == "" {
		reply := describeSkill(doc)
		putPage(reply, s.masker().Mask(doc.Content), call.Offset)
		return reply, nil
	}
	if err := refuseDotenv(skill, name); err != nil {
		return nil, err
	}
	file, err := skill.ReadFile(name)
	if err != nil {
		return object{"available_files": linkedFiles(doc)}, err
	}
	reply := object{"name": file.Name, "file": file.Path, "file_type": path.Ext(file.Path), "warnings": file.Warnings}
	if file.Binary {
		reply["is_binary"] = true
	}
	putPage(reply, s.masker().Mask(file.Content), call.Offset)
	return reply, nil
}

func availableSkills(catalog *skills.Catalog) object {
	const limit = 20
	listing, _ := catalog.List(false, skills.ByName) // fails only for an unknown order
	names := []string{}
	for _, skill := range listing.Skills[:min(limit, len(listing.Skills))] {
		names = append(names, skill.Name)
	}
	return object{"available_skills": names, "hint": "skills_list has every name."}
}

func describeSkill(doc skills.Document) object {
	variables := []object{}
	for _, v := range doc.Variables {
		variables = append(variables, object{"name": v.Name, "prompt": v.Prompt, "help": v.Help, "optional": v.Optional})
	}
	reply := object{
		"name": doc.Name, "description": doc.Description, "tags": doc.Tags, "path": doc.Path, "skill_dir": doc.Dir(),
		"linked_files": linkedFiles(doc), "usage_hint": nil, "warnings": doc.Warnings,
		"required_environment_variables": variables, "missing_required_environment_variables": doc.MissingEnv,
		"required_commands": []string{}, "missing_required_commands": []string{},
		"setup_needed": len(doc.MissingEnv) > 0, "setup_skipped": false, "readiness_status": "available",
	}
	metadata := doc.Metadata()
	reply["related_skills"] = metadata.Related
	if metadata.Fields != nil {
		reply["metadata"] = metadata.Fields
	}
	if metadata.Compatibility != "" {
		reply["compatibility"] = metadata.Compatibility
	}
	if len(doc.Files) > 0 {
		reply["usage_hint"] = "Load a linked file with skill_view(name, file_path)."
	}
	if len(doc.MissingEnv) > 0 {
		reply["readiness_status"] = "setup_needed"
		reply["setup_note"] = "The user has yet to set " + strings.Join(doc.MissingEnv, ", ") + ". Do not ask for a value in the conversation."
	}
	return reply
}

// linkedFiles groups a skill's files by their first folder. It is nil if there are none.
func linkedFiles(doc skills.Document) map[string][]string {
	if len(doc.Files) == 0 {
		return nil
	}
	groups := map[string][]string{}
	for _, file := range doc.Files {
		group, _, inFolder := strings.Cut(file.Path, "/")
		if !inFolder {
			group = "other"
		}
		groups[group] = append(groups[group], file.Path)
	}
	return groups
}
