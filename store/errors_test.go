package store_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"syscall"
	"testing"

	"cairn/store"
)

func TestAnErrorKeepsItsCodeAndCausesWhenWrapped(t *testing.T) {
	err := fmt.Errorf("saving: %w", store.Errorf(store.Busy, "%w, then %w", io.EOF, fs.ErrClosed).Hintf("wait %d s", 5))
	if !store.Is(err, store.Busy) || store.Is(err, store.Damaged) || store.Explain(err).Hint != "wait 5 s" {
		t.Errorf("got %+v", store.Explain(err))
	}
	if !errors.Is(err, io.EOF) || !errors.Is(err, fs.ErrClosed) {
		t.Errorf("%v lost a cause", err)
	}
}

func TestEveryFailureIsExplainedWithANextStep(t *testing.T) {
	for cause, want := range map[error]struct {
		code store.Code
		hint string
	}{
		syscall.ENOSPC:      {store.Unavailable, "disk space"},
		syscall.EACCES:      {store.ReadOnly, "permissions"},
		syscall.EROFS:       {store.ReadOnly, "permissions"},
		syscall.ENOENT:      {store.NotFound, "path"},
		context.Canceled:    {store.Unavailable, "run it again"},
		io.ErrUnexpectedEOF: {store.Unavailable, "try again"},
	} {
		got := store.Explain(&fs.PathError{Op: "write", Path: "MEMORY.md", Err: cause})
		if got.Code != want.code || !strings.Contains(got.Hint, want.hint) || !strings.Contains(got.Message, "MEMORY.md") ||
			!errors.Is(got, cause) {
			t.Errorf("%v: got %#v", cause, got)
		}
	}
}
