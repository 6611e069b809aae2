package store

import (
	"maps"
	"os"
	"slices"
	"strings"
)

// Names returns the variables that are set and whose names start with prefix, sorted.
func (e Env) Names(prefix string) []string {
	names := slices.Collect(maps.Keys(e.file))
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}
