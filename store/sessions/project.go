package sessions

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions/internal/db"
	"cairn/store/sys/git"
)

// folderSQL selects the columns of a [folder] for session s.
func folderSQL(s *db.Schema) string {
	return `{s.cwd}, iif({s.cwd} > '', NULL, ` + promptSQL(s) + `),
		iif({s.cwd} > '', NULL, (SELECT {p.cwd} FROM sessions p WHERE p.id = {s.parent_session_id}))`
}

// folder is what the store says of where a session was held. Hermes stores no folder for one begun with /new, but
// names it in the prompt.
type folder struct {
	stored, parents db.Text
	prompt          sql.RawBytes
}

func (f folder) path() string {
	_, named, _ := bytes.Cut(f.prompt, []byte("\nCurrent working directory: "))
	named, _, _ = bytes.Cut(named, []byte("\n"))
	return cmp.Or(string(f.stored), string(bytes.TrimSpace(named)), string(f.parents))
}

// inProject returns the ids of the sessions that were held in or below dir, which need not exist any more.
func inProject(ctx context.Context, tx *db.Tx, dir string) ([]string, error) {
	within, err := below(dir)
	if err != nil {
		return nil, err
	}
	ids := []string{}
	err = tx.Each(ctx, "SELECT s.id, "+folderSQL(tx.Schema)+" FROM sessions s", nil, func(rows *sql.Rows) error {
		var id db.Text
		var f folder
		err := rows.Scan(&id, &f.stored, &f.prompt, &f.parents)
		if within(f.path()) {
			ids = append(ids, string(id))
		}
		return err
	})
	return ids, err
}

// below returns a test of whether a stored folder is in or below dir, as given or with its links followed.
// A bare name stands for every folder of that name, in any case, and may end in * for any ending.
func below(dir string) (func(string) bool, error) {
	if isFolderName(dir) {
		name, anyEnding := strings.CutSuffix("/"+strings.ToLower(dir), "*")
		if !anyEnding {
			name += "/"
		}
		return func(path string) bool { return strings.Contains(strings.ToLower(filepath.ToSlash(path))+"/", name) }, nil
	}
	root, err := files.ExpandHome(dir)
	if err == nil {
		root, err = filepath.Abs(root)
	}
	if err != nil {
		return nil, store.Errorf(store.BadArguments, "cannot tell where %s is: %w", dir, err).Hintf("give its whole path")
	}
	roots := []string{root}
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		roots = append(roots, resolved)
	}
	return func(path string) bool {
		path, _ = files.ExpandHome(path) // on an error it matches no root
		return slices.ContainsFunc(roots, func(root string) bool {
			return files.Within(root, path)
		})
	}, nil
}

// HeldIn reports whether the session was held in or below dir.
func (s Session) HeldIn(dir string) bool {
	within, err := below(dir)
	return err == nil && within(s.Cwd)
}

// isFolderName reports whether s names a folder without saying where it is.
func isFolderName(s string) bool {
	return s != "." && s != "~" && filepath.IsLocal(s) && filepath.Base(s) == s
}

// workspace returns the root of the git repository that holds the working folder, or else that folder.
func workspace() string {
	start, _ := os.Getwd() // a folder that was deleted has no conversations
	return repository(start)
}

// repository returns the root of the git repository that holds start, or else start. The top of the disk is no project.
func repository(start string) string {
	if root := git.Root(start); root != "" && root != filepath.Dir(root) {
		return root
	}
	return start
}
