package mcp

import (
	"context"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cairn/skills"
)

// withFreshPrompts rereads the skills whenever the client asks about prompts.
func (s *server) withFreshPrompts(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if strings.HasPrefix(method, "prompts/") {
			if err := s.syncPrompts(ctx); err != nil {
				return nil, err
			}
		}
		return next(ctx, method, request)
	}
}

// syncPrompts makes the prompts those of the visible skills. The client is told if they change.
func (s *server) syncPrompts(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	offered, err := s.visibleSkills(ctx)
	if err != nil {
		return err
	}
	now := map[string]string{}
	for _, skill := range offered {
		name := strings.Join(strings.Fields(strings.TrimLeft(string(skill.Slash), "/$")), "-")
		if name == "" { // one of Hermes's own commands has the name, which means nothing to this client
			name = strings.Join(strings.Fields(skill.Name), "-")
		}
		if _, taken := now[name]; taken {
			continue
		}
		now[name] = skill.Path + "\n" + skill.Description
		if s.prompts[name] != now[name] {
			s.mcp.AddPrompt(&mcp.Prompt{
				Name: name, Description: skill.Description,
				Arguments: []*mcp.PromptArgument{{Name: "instruction", Description: "What to do with the skill"}},
			}, s.invoke(skill))
		}
	}
	for name := range s.prompts {
		if _, stays := now[name]; !stays {
			s.mcp.RemovePrompts(name)
		}
	}
	s.prompts = now
	return nil
}

func (s *server) invoke(skill skills.Skill) mcp.PromptHandler {
	return func(ctx context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		catalog, err := skills.Load(ctx, s.home, skills.Options{})
		if err != nil {
			return nil, err
		}
		invocation, err := catalog.Prompt(skill, request.Params.Arguments["instruction"])
		if err != nil {
			return nil, err
		}
		mask := s.masker().Mask
		text := mask(invocation.Message)
		if len(text) > maxReply {
			page := object{}
			putPage(page, text, 0)
			const mostInstruction = (maxReply - maxPage) / 5 // characters, of up to four bytes each
			text = fmt.Sprintf("%s\n\n[The skill goes on: read all of it with skill_view(name=%q).]\n\n%s",
				page["content"], skill.Name, truncate(mask(request.Params.Arguments["instruction"]), mostInstruction))
		}
		return &mcp.GetPromptResult{
			Description: skill.Description,
			Messages:    []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: text}}},
		}, nil
	}
}
