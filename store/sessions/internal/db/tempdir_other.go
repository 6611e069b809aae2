//go:build !linux && !darwin && !freebsd

package db

import "os"

func sqliteTempDir() string { return os.TempDir() }
