package profile

import (
	"context"
	"io"

	"cairn/store"
)

// progressReader fails when its context ends, and reports how much of size has been read.
type progressReader struct {
	ctx        context.Context
	r          io.Reader
	done, size int64
	progress   store.Progress
	note       string
}

func (w *progressReader) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.r.Read(p)
	w.done += int64(n)
	w.progress.Report(int(w.done>>20), int(w.size>>20), w.note)
	return n, err
}
