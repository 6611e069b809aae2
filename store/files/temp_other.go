//go:build !unix

package files

import (
	"errors"
	"os"
)

// Here an open file cannot be renamed, so nothing is held open, and only age tells what is abandoned.

func lock(*os.File) (release func(), err error) { return nil, errors.ErrUnsupported }

func lockPath(string) (release func(), err error) { return nil, errors.ErrUnsupported }
