package memory

import (
	"path"
	"time"
)

// NotePaths returns the paths to watch for changes to the identity, the scratchpad and the daily
// logs. Their folder does not tell of a log that grows in place, so the logs from the day before
// now until a week after it are named too.
func (s *Store) NotePaths(now time.Time) []string {
	paths := []string{s.note(Identity, "").path, s.note(Scratchpad, "").path, path.Dir(s.note(Daily, "").path)}
	for day := -1; day <= 7; day++ {
		paths = append(paths, s.note(Daily, now.In(s.Zone()).AddDate(0, 0, day).Format(time.DateOnly)).path)
	}
	for i := range paths {
		paths[i] = s.home.Path(paths[i])
	}
	return paths
}
