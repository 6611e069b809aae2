//go:build unix

package files

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives path the user and the group of like. Only failing to give it the user is an error:
// a person may own a file whose group they are not in.
func copyOwner(path string, like fs.FileInfo) error {
	owner, ok := like.Sys().(*syscall.Stat_t)
	if !ok {
		return nil
	}
	if err := os.Lchown(path, int(owner.Uid), int(owner.Gid)); err != nil && int(owner.Uid) != os.Geteuid() {
		return err
	}
	return nil
}
