package mcp

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cairn/skills"
	"cairn/store"
	"cairn/store/guard"
)

// masker hides a home's secrets in what goes to the client, and puts them back in what it returns.
// All that is sent passes through [masker.reply] or [server.withMasks]. Text that is to be cut must be
// masked before that too, since half a secret is no longer recognised.
type masker struct{ *guard.Secrets }

// masker reads the secrets with which the home is configured just now.
func (s *server) masker() masker { return masker{s.home.Secrets()} }

// withMasks masks the errors, prompts and instructions. A tool's reply is JSON by now, and was masked before it was encoded.
func (s *server) withMasks(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if err != nil {
			if masked := s.masker().MaskExcerpt(err.Error()); masked != err.Error() {
				wire := jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: masked}
				if cause, ok := errors.AsType[*jsonrpc.Error](err); ok {
					wire.Code = cause.Code
				}
				return nil, &wire
			}
			return result, err
		}
		switch result := result.(type) {
		case *mcp.InitializeResult:
			result.Instructions = s.masker().Mask(result.Instructions)
		case *mcp.DiscoverResult:
			result.Instructions = s.masker().Mask(result.Instructions)
		case *mcp.ListPromptsResult:
			m := s.masker()
			for i, registered := range result.Prompts {
				prompt := *registered
				prompt.Description = m.MaskExcerpt(prompt.Description)
				result.Prompts[i] = &prompt
			}
		case *mcp.GetPromptResult:
			m := s.masker()
			result.Description = m.MaskExcerpt(result.Description)
			for _, message := range result.Messages {
				if content, ok := message.Content.(*mcp.TextContent); ok {
					content.Text = m.Mask(content.Text)
				}
			}
		}
		return result, nil
	}
}

// reply masks every text of a tool's reply.
func (m masker) reply(reply object) object {
	reply = mapStrings(reply, m.Mask)
	for _, key := range []string{"error", "hint", "message", "summary"} { // these quote the start of an entry
		if text, ok := reply[key].(string); ok {
			reply[key] = m.MaskExcerpt(text)
		}
	}
	return reply
}

// restore puts the secrets of stored back in the client's edit of its masked text. It fails if a mask would be
// stored, or if a secret would land where it is no longer recognised, and so be sent the next time.
func (m masker) restore(stored, edited string) (string, error) {
	if !strings.Contains(edited, guard.Mask) {
		return edited, nil
	}
	restored, err := m.Unmask(stored, edited)
	if err != nil || strings.Count(restored, guard.Mask) > strings.Count(stored, guard.Mask) {
		return "", errMask()
	}
	return restored, nil
}

// refuseMasks fails if new text holds a mask, which stands for nothing there.
func refuseMasks(texts ...string) error {
	if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, guard.Mask) }) {
		return errMask()
	}
	return nil
}

func errMask() error {
	return store.Errorf(store.BadArguments, "%s stands for a secret that you were not shown, and cannot be stored in this place", guard.Mask).
		Hintf("in an edit, keep it with the words around it; in new text, name the variable that holds the value")
}

// resolveQuote returns the stored words that the client means by a quotation from the masked form of one of texts:
// the line that has them, or the whole text. Words that hold no mask, or that match nothing, are returned as they are.
func (m masker) resolveQuote(texts []string, words string) (string, error) {
	if !strings.Contains(words, guard.Mask) {
		return words, nil
	}
	needle := strings.TrimSpace(words)
	matching := func(texts []string, matches func(masked, needle string) bool) []string {
		return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !matches(m.Mask(text), needle) })
	}
	found := matching(texts, func(a, b string) bool { return a == b })
	if len(found) == 0 {
		found = matching(texts, strings.Contains)
	}
	switch len(found) {
	case 0:
		return words, nil
	case 1:
		return append(matching(strings.Split(found[0], "\n"), strings.Contains), found[0])[0], nil
	}
	return "", store.Errorf(store.Ambiguous, "%d entries hold %q", len(found), needle).Hintf("quote words that only one of them holds")
}

// refuseDotenv keeps a skill's own variables from the client, also behind a link. No list of secrets has their values.
func refuseDotenv(skill skills.Skill, file string) error {
	path := filepath.Join(skill.Dir(), file)
	target, _ := filepath.EvalSymlinks(path) // a missing file is judged by its name
	for _, name := range []string{path, target} {
		parts := strings.Split(strings.ToLower(filepath.Base(name)), ".")
		sample := slices.ContainsFunc(parts, func(part string) bool { return part == "example" || part == "sample" || part == "template" })
		last := parts[len(parts)-1]
		if len(parts) > 1 && !sample && (last == "env" || last == "envrc" || parts[0] == "" && parts[1] == "env") {
			return store.Errorf(store.Blocked, "%s holds the skill's own secrets, and is not handed out", file).
				Hintf("the skill's scripts read it themselves; ask the user to make any change to it")
		}
	}
	return nil
}
