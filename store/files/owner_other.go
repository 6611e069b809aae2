//go:build !unix

package files

import "io/fs"

// copyOwner has nothing to do where a new file takes its access rules from its folder.
func copyOwner(string, fs.FileInfo) error { return nil }
