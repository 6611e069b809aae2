package transcript

import "errors"

// ErrRewritten says that a checkpoint no longer fits its conversation, which must be parsed from the start.
var ErrRewritten = errors.New("the transcript was rewritten")
