// Package remote reads files from the tip of a git remote and adds commits to
// it. It works in a scratch copy of the remote, so nothing of a local
// repository can be pushed, and checks nothing out, so the remote's links,
// filters and attributes have no effect.
package remote

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sys/git"
)

// maxFile is the size in bytes of the largest file that is read.
const maxFile = 32 << 20

// Copy is a remote as it was when it was fetched.
type Copy struct {
	Branch string // the remote's default
	Tip    string // the commit at its tip, or "" if it has none

	address Address
	dir     string
	discard func()
	env     []string
	entries map[string]string // "mode type object" of each name at the top of Tip
}

// Fetch copies the remote at address, or fails with Unavailable. The caller closes the copy.
func Fetch(ctx context.Context, address Address) (*Copy, error) {
	dir, discard, err := files.MkdirTemp("", "sync")
	if err != nil {
		return nil, err
	}
	c := &Copy{address: address, dir: dir, discard: discard, entries: map[string]string{}}
	if err := c.load(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close removes the copy.
func (c *Copy) Close() { c.discard() }

func (c *Copy) load(ctx context.Context) error {
	_, err := c.git(ctx, "", "clone", "--quiet", "--bare", "--no-local", "--no-tags", "--template=", "--", c.address.full, c.dir)
	if err != nil {
		return err
	}
	if err := c.findBranch(ctx); err != nil || c.Tip == "" {
		return err
	}
	tree, err := c.git(ctx, "", "ls-tree", "-z", c.Tip)
	for line := range strings.SplitSeq(tree, "\x00") {
		if about, name, ok := strings.Cut(line, "\t"); ok {
			c.entries[name] = about
		}
	}
	return err
}

// findBranch takes the default branch. If nothing was ever pushed to that, as
// when a repository made with master was given main, it takes the one in use.
func (c *Copy) findBranch(ctx context.Context) error {
	listed, err := c.git(ctx, "", "for-each-ref", "--format=%(HEAD) %(objectname) %(refname:lstrip=2)", "refs/heads")
	if err != nil {
		return err
	}
	tips := map[string]string{}
	for line := range strings.Lines(listed) {
		tip, branch, _ := strings.Cut(strings.TrimSpace(line[1:]), " ")
		if tips[branch] = tip; line[0] == '*' {
			c.Branch, c.Tip = branch, tip
			return nil
		}
	}
	if len(tips) == 0 {
		head, err := c.git(ctx, "", "symbolic-ref", "HEAD")
		c.Branch = strings.TrimPrefix(head, "refs/heads/")
		return err
	}
	for _, branch := range append([]string{"main", "master"}, slices.Sorted(maps.Keys(tips))...) {
		if tips[branch] != "" {
			c.Branch, c.Tip = branch, tips[branch]
			break
		}
	}
	return nil
}

// File returns a file at the top of the tip, or nil if there is none. A link or
// a folder of that name is Damaged, and a file of over 32 MiB TooLong.
func (c *Copy) File(ctx context.Context, name string) ([]byte, error) {
	about := strings.Fields(c.entries[name])
	if len(about) != 3 {
		return nil, nil
	}
	if !strings.HasPrefix(about[0], "100") {
		return nil, store.Errorf(store.Damaged, "%s on %s is not a plain file", name, c.address).
			Hintf("put the file back in a clone of the remote and push it; cairn has changed nothing")
	}
	size, err := c.git(ctx, "", "cat-file", "-s", about[2])
	if err != nil {
		return nil, err
	}
	if n, err := strconv.Atoi(size); err != nil || n > maxFile {
		return nil, store.Errorf(store.TooLong, "%s on %s has %s bytes; the limit is %d", name, c.address, size, maxFile).
			Hintf("check that this is the right remote")
	}
	data, err := c.run(ctx, "", "cat-file", "blob", about[2])
	return append([]byte{}, data...), err
}

// Holds reports whether commit is the tip or comes before it.
func (c *Copy) Holds(ctx context.Context, commit string) (bool, error) {
	if c.Tip == "" {
		return false, nil
	}
	if commit == c.Tip {
		return true, nil
	}
	history, err := c.git(ctx, "", "rev-list", c.Tip)
	return slices.Contains(strings.Fields(history), commit), err
}

// Commit makes a child of the tip in which files are replaced or added and all
// else stays. Its author is the person, or cairn if git does not know them.
func (c *Copy) Commit(ctx context.Context, message string, files map[string][]byte) (string, error) {
	entries := maps.Clone(c.entries)
	for name, data := range files {
		blob, err := c.git(ctx, string(data), "hash-object", "-w", "--stdin")
		if err != nil {
			return "", err
		}
		entries[name] = "100644 blob " + blob
	}
	var listing strings.Builder
	for name, about := range entries {
		listing.WriteString(about + "\t" + name + "\x00")
	}
	tree, err := c.git(ctx, listing.String(), "mktree", "-z")
	if err != nil {
		return "", err
	}
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		// Left to guess, git would publish the names of the account and the machine.
		if _, err := c.git(ctx, "", "-c", "user.useConfigOnly=true", "var", role+"_IDENT"); err != nil {
			c.env = append(c.env, role+"_NAME=cairn", role+"_EMAIL=cairn@localhost")
		}
	}
	args := []string{"commit-tree", tree}
	if c.Tip != "" {
		args = append(args, "-p", c.Tip)
	}
	return c.git(ctx, message, args...)
}

// Push moves the remote's branch on to commit. It is never forced, so it fails
// if the branch has moved since the fetch.
func (c *Copy) Push(ctx context.Context, commit string) error {
	_, err := c.git(ctx, "", "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--", c.address.full,
		commit+":refs/heads/"+c.Branch)
	return err
}

// git is run for output that is lines of text.
func (c *Copy) git(ctx context.Context, stdin string, args ...string) (string, error) {
	out, err := c.run(ctx, stdin, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

func (c *Copy) run(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	out, err := git.Command(ctx, c.dir, c.env, stdin, args...).Output()
	if err != nil {
		return nil, cmp.Or(ctx.Err(), c.explain(args[0], err))
	}
	return out, nil
}

func (c *Copy) explain(verb string, err error) error {
	said, ran := git.Stderr(err)
	if !ran {
		return store.Errorf(store.Unavailable, "cannot run git: %w", err).Hintf("install git, through which engrams are shared")
	}
	failure := store.Errorf(store.Unavailable, "git %s failed on %s: %s", verb, c.address, c.address.redact(said))
	if verb == "push" {
		return failure.Hintf("check that you may push to its branch %s, then sync again; nothing was pulled", c.Branch)
	}
	return failure.Hintf(
		"check the address and your connection; git needs credentials that it can use without asking, from a helper or an ssh agent",
	)
}
