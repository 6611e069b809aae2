package source

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/guard"
)

const (
	tapsFile    = ".hub/taps.json"
	defaultTaps = "openai/skills/skills,anthropics/skills/skills,huggingface/skills/skills,NVIDIA/skills/skills,garrytan/gstack"
)

// Tap is a repository that is searched for skills.
type Tap struct {
	Repo string `json:"repo"` // OWNER/REPO on GitHub, or a git URL
	Path string `json:"path"` // the folder to look in; "" is the whole repository
}

// TapList is the taps that the user has added.
type TapList struct {
	Taps []Tap `json:"taps"`
}

// Taps reads the taps that cairn shares with Hermes. An unreadable list is Damaged.
func (c *Client) Taps() (TapList, error) {
	data, err := store.ReadFile(c.home.SkillPath(tapsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return TapList{}, err
	}
	var list TapList
	err = c.decodeTaps(data, &list)
	list.Taps = append([]Tap{}, list.Taps...)
	return list, err
}

func (c *Client) decodeTaps(data []byte, into ...any) error {
	text := strings.TrimSpace(store.Decode(data).Text)
	for _, v := range into {
		if err := json.Unmarshal([]byte(text), v); err != nil && text != "" {
			return store.Errorf(store.Damaged, "%s is not a list of taps: %w", c.home.SkillPath(tapsFile), err).Hintf("repair or remove the file")
		}
	}
	return nil
}

// tapName normalizes repo to the form used in the list.
func (c *Client) tapName(repo string) string {
	repo = strings.TrimRight(strings.TrimSpace(repo), "/")
	if name, dir, ok := splitRepo(strings.TrimPrefix(repo, c.githubURL+"/")); ok && dir == "" {
		return name
	}
	return repo
}

func validRepo(repo string) error {
	if isGitURL(repo) {
		if p, err := parseLocation(repo); err != nil || p.url == repo {
			return err
		}
	} else if _, dir, ok := splitRepo(repo); ok && dir == "" {
		return nil
	}
	return store.Errorf(store.BadArguments, "%q is not a repository", guard.Redact(repo)).
		Hintf("give OWNER/REPO or a git URL, with no path in it")
}

// AddTap adds a repository, to be searched in dir, and returns the new list.
// It contacts nothing. One that is there already is a Conflict.
func (c *Client) AddTap(ctx context.Context, repo, dir string) (TapList, error) {
	repo = c.tapName(repo)
	if err := validRepo(repo); err != nil {
		return TapList{}, err
	}
	folder, ok := cleanDir(dir)
	if !ok {
		return TapList{}, store.Errorf(store.BadArguments, "%q is not a folder inside a repository", dir).Hintf("give one such as skills/")
	}
	return c.editTaps(ctx, "add the tap", repo, func(taps []any, at int) ([]any, error) {
		if at >= 0 {
			return nil, store.Errorf(store.Conflict, "%s is a tap already", repo).Hintf("to change its path, remove it first")
		}
		return append(taps, Tap{Repo: repo, Path: strings.TrimPrefix(folder+"/", "/")}), nil
	})
}

// RemoveTap removes a repository and returns the new list. One that is not
// there is NotFound.
func (c *Client) RemoveTap(ctx context.Context, repo string) (TapList, error) {
	repo = c.tapName(repo)
	return c.editTaps(ctx, "remove the tap", repo, func(taps []any, at int) ([]any, error) {
		if at < 0 {
			return nil, store.Errorf(store.NotFound, "%s is not a tap", repo).Hintf("`cairn skills tap list` shows them")
		}
		return slices.Delete(taps, at, at+1), nil
	})
}

// editTaps rewrites the list, keeping the fields that cairn does not know.
// edit is told where repo stands, or -1.
func (c *Client) editTaps(ctx context.Context, action, repo string, edit func(taps []any, at int) ([]any, error)) (TapList, error) {
	err := c.home.Update(ctx, "taps", []string{c.home.SkillFile(tapsFile)}, func(tx *store.Tx) error {
		data, err := tx.Read(c.home.SkillFile(tapsFile))
		if err != nil {
			return err
		}
		var list TapList
		var file map[string]any
		if err := c.decodeTaps(data, &list, &file); err != nil {
			return err
		}
		if file == nil {
			file = map[string]any{}
		}
		taps, _ := file["taps"].([]any)
		at := slices.IndexFunc(list.Taps[:len(taps)], func(t Tap) bool { return strings.EqualFold(c.tapName(t.Repo), repo) })
		if file["taps"], err = edit(taps, at); err != nil {
			return err
		}
		if data, err = json.MarshalIndent(file, "", "  "); err != nil {
			return err
		}
		tx.Summary = action + " " + repo
		return tx.Write(c.home.SkillFile(tapsFile), append(data, '\n'))
	})
	if err != nil {
		return TapList{}, err
	}
	return c.Taps()
}
