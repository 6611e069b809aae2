package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"cairn/store/files"
)

// Explain turns any non-nil error into an [Error], so that every front end shows the same three
// fields. A failure of the operating system is put in plain words, and gains a next step.
func Explain(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	is := func(causes ...error) bool {
		return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
	}
	explained := func(code Code, why, hint string) *Error {
		return &Error{Code: code, Message: describe(err, why), Hint: hint, cause: err}
	}
	switch {
	case is(context.Canceled):
		message := strings.Replace(err.Error(), context.Canceled.Error(), "interrupted before it had finished", 1)
		return &Error{Code: Unavailable, Message: message, Hint: "run it again to finish", cause: err}
	case is(syscall.ENOSPC):
		return explained(Unavailable, "the disk is full", "free some disk space and try again")
	case is(syscall.EDQUOT):
		return explained(Unavailable, "your disk quota is used up", "free some disk space and try again")
	case is(syscall.EFBIG):
		return explained(
			Unavailable,
			"the file would be larger than the system allows",
			"free some disk space, or raise the limit (ulimit -f), and try again",
		)
	case is(syscall.EROFS):
		return explained(ReadOnly, "its disk is mounted read-only", "mount it for writing, or check the permissions of that path")
	case is(fs.ErrPermission):
		return explained(ReadOnly, "permission denied", "check the owner and permissions of that path and its folder")
	case is(files.ErrNotRegular, syscall.EISDIR):
		return explained(Damaged, "it is not a regular file", "move it aside, or put a file in its place")
	case is(syscall.ENOTDIR):
		return explained(Unavailable, "a file is in the place of a folder on that path", "move that file aside")
	case is(syscall.EIO, syscall.ESTALE):
		return explained(Unavailable, "the disk did not answer", "check the disk, or the connection to it, and try again")
	case is(fs.ErrNotExist):
		return Errorf(NotFound, "%w", err).Hintf("check the path")
	default:
		return Errorf(Unavailable, "%w", err).Hintf("mend the cause and try again")
	}
}

// describe rewords the failed system call in err, and keeps what its callers said around it.
func describe(err error, why string) string {
	var call error
	var verb, path string
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		call, verb, path = e, e.Op, e.Path
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		call, verb, path = e, "write", e.New
	} else {
		return err.Error()
	}
	switch {
	case strings.HasPrefix(filepath.Base(path), ".cairn-"): // a temporary name means nothing to a person
		verb, path = "write in", filepath.Dir(path)
	case verb == "mkdir":
		verb = "create"
	case verb == "sync" || verb == "close":
		verb = "write"
	case strings.HasSuffix(verb, "stat"):
		verb = "reach"
	}
	return strings.Replace(err.Error(), call.Error(), "cannot "+verb+" "+path+": "+why, 1)
}
