package store

import "os"

// SeroWorkspace is where a Sero home keeps its memory, as a slash-separated path from the home.
const SeroWorkspace = "workspaces/global"

// Sero reports whether the home has Sero's layout. Any other home, an empty one too, has Hermes's.
func (h Home) Sero() bool {
	info, err := os.Stat(h.Path(SeroWorkspace))
	return err == nil && info.IsDir()
}
