package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/guard"
	"cairn/store/sys/git"
)

// clone is one commit of a repository, in a temporary bare repository. Nothing
// is checked out, so no filter, attribute or link has any effect.
type clone struct {
	url, dir, commit string
	entries          []entry
	env              []string // added to git's environment
	close            func()   // deletes dir
}

// entry is a file in a commit.
type entry struct{ mode, oid, path string }

// openClone fetches the tree of ref, or of the default branch. The caller closes it.
func openClone(ctx context.Context, url, ref string, env ...string) (*clone, error) {
	dir, discard, err := files.MkdirTemp("", "git")
	if err != nil {
		return nil, err
	}
	c := &clone{url: url, dir: dir, env: env, close: discard}
	if err := c.load(ctx, cmp.Or(ref, "HEAD")); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *clone) load(ctx context.Context, ref string) error {
	if _, err := c.git(ctx, "", "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	if _, err := c.git(ctx, "", "remote", "add", "--", "origin", c.url); err != nil {
		return err
	}
	_, err := c.git(ctx, "", "fetch", "--quiet", "--no-tags", "--depth=1", "--filter=blob:none", "--", "origin", ref)
	if err != nil && strings.Contains(err.Error(), "support shallow") {
		// The repository is served as plain files. Left as a partial clone,
		// git would fetch each missing object by fetching it, without end.
		if err = os.Remove(filepath.Join(c.dir, "config")); err == nil {
			_, err = c.git(ctx, "", "fetch", "--quiet", "--no-tags", "--", c.url, ref)
		}
	}
	if err != nil {
		return err
	}
	if c.commit, err = c.git(ctx, "", "rev-parse", "FETCH_HEAD^{commit}"); err != nil {
		return err
	}
	tree, err := c.git(ctx, "", "ls-tree", "-r", "-z", c.commit)
	for line := range strings.SplitSeq(tree, "\x00") {
		about, p, _ := strings.Cut(line, "\t")
		if f := strings.Fields(about); len(f) == 3 && f[1] == "blob" {
			c.entries = append(c.entries, entry{mode: f[0], oid: f[2], path: p})
		}
	}
	return err
}

// git runs a command in the clone and returns its output.
func (c *clone) git(ctx context.Context, stdin string, args ...string) (string, error) {
	out, err := git.Command(ctx, c.dir, c.env, stdin, args...).Output()
	if err != nil {
		return "", cmp.Or(ctx.Err(), c.gitError(err))
	}
	return string(bytes.TrimSuffix(out, []byte("\n"))), nil
}

func (c *clone) gitError(err error) error {
	stderr, ran := git.Stderr(err)
	if !ran {
		return store.Errorf(store.Unavailable, "cannot run git: %w", err).Hintf("install git, which cairn uses to reach repositories")
	}
	stderr = guard.Redact(stderr)
	for _, sign := range []string{"not found", "find remote ref", "not our ref", "does not appear to be a git repo", "could not read Username"} {
		if strings.Contains(stderr, sign) {
			return store.Errorf(store.NotFound, "git cannot find %s: %s", c.url, stderr).
				Hintf("check the address, whose full form is URL#REF:PATH; a private repository needs credentials that git can use without asking")
		}
	}
	return store.Errorf(store.Unavailable, "git failed on %s: %s", c.url, stderr).
		Hintf("check your connection and your access, then try again")
}

// manifests returns every SKILL.md, by its folder, and those folders in order.
func (c *clone) manifests() (dirs []string, byDir map[string]entry) {
	byDir = map[string]entry{}
	for _, e := range c.entries {
		if dir, ok := cleanDir(e.path); ok && path.Base(e.path) == manifest {
			dirs, byDir[dir] = append(dirs, dir), e
		}
	}
	return dirs, byDir
}

// files returns the skill in dir.
func (c *clone) files(ctx context.Context, dir string, progress store.Progress) ([]File, error) {
	var wanted []entry
	for _, e := range c.entries {
		if p, ok := relativeTo(dir, e.path); ok && (!safePath(p) || !ignored(p)) {
			wanted = append(wanted, entry{e.mode, e.oid, p})
		}
	}
	var files []File
	var limits limitChecker
	err := c.read(ctx, wanted[:min(len(wanted), maxFiles+1)], func(e entry, size int64, r io.Reader) error {
		progress.Report(len(files), len(wanted), e.path)
		var mode fs.FileMode
		if e.mode == "120000" {
			mode = fs.ModeSymlink
		}
		if err := limits.check(e.path, mode, size); err != nil {
			return err
		}
		data, err := io.ReadAll(r)
		files = append(files, File{Path: e.path, Data: data, Executable: e.mode == "100755"})
		return err
	})
	return files, err
}

// read calls visit with the content of each entry, which it need not read to the end.
func (c *clone) read(ctx context.Context, entries []entry, visit func(e entry, size int64, r io.Reader) error) error {
	if len(entries) == 0 {
		return nil
	}
	var oids strings.Builder
	for _, e := range entries {
		oids.WriteString(e.oid + "\n")
	}
	// This saves a request for each file. If it fails, cat-file fetches them itself.
	_, _ = c.git(ctx, oids.String(), "fetch", "--quiet", "--no-tags", "--filter=blob:none", "--stdin", "origin")

	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := git.Command(running, c.dir, c.env, oids.String(), "cat-file", "--batch")
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { stop(); _ = cmd.Wait() }()
	out := bufio.NewReader(pipe)
	for _, e := range entries {
		var size int64
		if _, err := fmt.Fscanf(out, e.oid+" blob %d\n", &size); err != nil {
			return c.truncatedError(ctx, e)
		}
		content := &io.LimitedReader{R: out, N: size}
		if err := visit(e, size, content); err != nil {
			return err
		}
		if _, err := out.Discard(int(content.N) + 1); err != nil {
			return c.truncatedError(ctx, e)
		}
	}
	return nil
}

func (c *clone) truncatedError(ctx context.Context, e entry) error {
	return cmp.Or[error](ctx.Err(), store.Errorf(store.Unavailable, "git could not fetch %s from %s", e.path, c.url).
		Hintf("check your connection, then try again"))
}
