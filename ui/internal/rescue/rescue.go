// Package rescue saves what would be lost if cairn crashes or is killed: an unsaved draft, and the details of a panic.
package rescue

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/sys/panics"
	"cairn/views/external"
)

// Do calls f. If that panics, the error is that of [Explain].
func Do(f func() error) (err error) {
	if caught := panics.Catch(func() { err = f() }); caught != nil {
		return Explain(caught)
	}
	return err
}

// Explain writes the details of a panic to a private file, and returns a short error that names it.
// If no file can be written, the details are in the error.
func Explain(caught *panics.Error) *store.Error {
	summary, _, _ := strings.Cut(fmt.Sprint(caught.Value), "\n")
	failure := store.Errorf(store.Unavailable, "a bug in cairn stopped it: %.200s", summary)
	build, _ := debug.ReadBuildInfo() // every Go binary has one
	version := fmt.Sprintf("%s, %s, %s/%s", build.Main.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	details := fmt.Sprintf("%v\n\n%s\ncairn %s\n", caught, caught.Stack, version)
	expireTemporary(time.Now())
	path, err := writeTemp(os.TempDir(), panicPrefix+"*.txt", details)
	if err != nil {
		return failure.Hintf("please report it with these details:\n%s", details)
	}
	return failure.Hintf("please report it; the details are in %s", path)
}

// Draft saves unsaved text in a private file, and returns a clause that says where. The file is in
// the home if that is writable and permanent, and otherwise in the temporary folder. If neither has
// room, the clause holds the text itself.
func Draft(home store.Home, permanent bool, text string) string {
	dirs := []string{os.TempDir()}
	if permanent && home.Exists() && home.Writable() == nil && os.MkdirAll(draftsDir(home), 0o700) == nil {
		dirs = []string{draftsDir(home), os.TempDir()}
	}
	for _, dir := range dirs {
		if path, err := writeTemp(dir, draftPrefix+time.Now().Format("20060102-150405")+"-*.md", text); err == nil {
			return "your draft is kept in " + path
		}
	}
	return "your draft could not be written to a file, so here it is:\n\n" + text + "\n"
}

// Reminder returns a notice about the saved drafts of a home, or "". After a hang-up, the user never saw
// the message that named them.
func Reminder(home store.Home) string {
	switch kept, _ := os.ReadDir(draftsDir(home)); len(kept) { // a folder that is not there holds none
	case 0:
		return ""
	case 1:
		return "An unsaved draft is kept in " + filepath.Join(draftsDir(home), kept[0].Name()) + " for 30 days"
	default:
		return fmt.Sprintf("%d unsaved drafts are kept in %s, each for 30 days", len(kept), draftsDir(home))
	}
}

func draftsDir(home store.Home) string { return home.Own("drafts") }

// writeTemp writes text to a new file that only its owner can read.
func writeTemp(dir, pattern, text string) (path string, err error) {
	file, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// lifetime is how long rescued text is kept. It may hold secrets, and is unlikely to be wanted after that.
const lifetime = 30 * 24 * time.Hour

const draftPrefix, panicPrefix = "cairn-draft-", "cairn-panic-"

// Expire removes the drafts, panic files and editor's copies that are over 30 days old. A read-only home is left alone.
func Expire(home store.Home, now time.Time) {
	expireTemporary(now)
	if !home.ReadOnly {
		expire(draftsDir(home), now, draftPrefix)
	}
}

func expireTemporary(now time.Time) {
	expire(os.TempDir(), now, draftPrefix, panicPrefix, external.DirPrefix)
}

// expire removes the old entries of dir that have one of the prefixes. It ignores failures, since the next run retries.
func expire(dir string, now time.Time, prefixes ...string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry.Name(), prefix) }) {
			continue
		}
		if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()) > lifetime {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
