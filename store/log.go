package store

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"cairn/store/files"
)

const (
	maxLogBytes = 1 << 20 // a log of this size is set aside before the next event
	oldLogs     = 3       // how many of those are kept
)

// Logs says where the debug logs of a home are. They need not exist yet.
type Logs struct {
	Path  string `json:"path"`                // cairn's own
	Agent string `json:"sero_path,omitempty"` // the folder of the agent's memory logs, if it has one
}

// Logs returns the places of the debug logs.
func (h Home) Logs() Logs {
	logs := Logs{Path: h.Own("debug.log")}
	if dir := h.Layout().Logs; dir != "" {
		logs.Agent = h.Path(dir)
	}
	return logs
}

// Log adds an event to the debug log, with the [Code] of failure if that is not nil, and with sizes.
// So that the log can be shared, event must be fixed words, and neither an error's message nor an
// attribute that is not a whole number is written.
//
// Log does nothing in a home that is read-only or missing, and a failure alone never creates cairn's
// folder. A log that cannot be written is not worth failing for, so there is no error.
func (h Home) Log(ctx context.Context, event string, failure error, sizes ...slog.Attr) {
	if h.ReadOnly || !h.Exists() {
		return
	}
	level, attrs := slog.LevelInfo, []slog.Attr{slog.Int("pid", os.Getpid())}
	if failure != nil {
		level, attrs = slog.LevelWarn, append(attrs, slog.String("code", string(Explain(failure).Code)))
	} else {
		_ = files.MkdirAll(h.Own())
	}
	for _, size := range sizes {
		if size.Value.Kind() == slog.KindInt64 {
			attrs = append(attrs, size)
		}
	}
	path := h.Logs().Path
	if _, err := os.Stat(h.Own()); err != nil {
		return
	}
	rotate(path)
	_ = files.Touch(path) // under sudo, this gives a new log to the home's owner
	// Each event is one appending write, so those of several processes do not mix.
	file, err := files.Open(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	slog.New(slog.NewTextHandler(file, nil)).LogAttrs(ctx, level, event, attrs...)
	_ = file.Close()
}

// rotate renames a full log to path.1, and each older one to the next number.
func rotate(path string) {
	if info, err := os.Stat(path); err != nil || info.Size() < maxLogBytes {
		return
	}
	numbered := func(n int) string { return fmt.Sprintf("%s.%d", path, n) }
	for n := oldLogs; n > 1; n-- {
		_ = os.Rename(numbered(n-1), numbered(n))
	}
	_ = os.Rename(path, numbered(1))
}

// log records the outcome of an update, unless it left everything as it was.
func (tx *Tx) log(ctx context.Context, scope string, failure error) {
	var files, before, after int
	for _, change := range tx.staged {
		if !change.Before.Equal(change.After) {
			files, before, after = files+1, before+len(change.Before), after+len(change.After)
		}
	}
	if files > 0 || failure != nil {
		tx.home.Log(ctx, scope+".update", failure, slog.Int("files", files), slog.Int("bytes_before", before), slog.Int("bytes_after", after))
	}
}
