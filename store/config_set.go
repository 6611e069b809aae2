package store

import (
	"context"
	"errors"
	"slices"
	"strings"

	"cairn/store/yamldoc"
)

// SetConfig changes the list of names at a dotted key of the agent's config.yaml to what edit makes
// of it, and changes no other byte. A change that takes back earlier ones gives the file the bytes
// that it had then. A file that cannot be edited safely is [Unsupported] or [TooLong], and is left
// alone; the other errors are those of [Home.Update].
func (h Home) SetConfig(ctx context.Context, key string, edit func(names []string) []string) error {
	const file = "config.yaml"
	path := strings.Split(key, ".")
	refuse := func(err error) error {
		if _, past := errors.AsType[yamldoc.LimitError](err); past {
			return Errorf(TooLong, "%s was not changed: %w", h.Path(file), err).Hintf("simplify it in an editor")
		}
		return Errorf(Unsupported, "%s in %s was not changed: %w", key, h.Path(file), err).Hintf("edit that key by hand")
	}
	return h.Update(ctx, "config", []string{file}, func(tx *Tx) error {
		data, err := tx.Read(file)
		if err != nil {
			return err
		}
		names, err := yamldoc.List(string(data), path)
		if err != nil {
			return refuse(err)
		}
		want := edit(slices.Clone(names))
		if slices.Equal(names, want) {
			return nil
		}
		tx.Summary = "Set " + key
		history, err := tx.History(ctx)
		if err != nil {
			return err
		}
		earlier := data
		for _, r := range slices.Backward(history.Undo) {
			if r.Summary != tx.Summary || len(r.Files) != 1 {
				break
			}
			var ok bool
			if earlier, ok = r.Files[0].Revert(earlier); !ok {
				break
			}
			if then, err := yamldoc.List(string(earlier), path); err == nil && slices.Equal(then, want) {
				return tx.Write(file, earlier)
			}
		}
		text, err := yamldoc.SetList(string(data), path, want)
		if err != nil {
			return refuse(err)
		}
		return tx.Write(file, []byte(text))
	})
}
