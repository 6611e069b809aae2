// Package lazy puts off work that would otherwise be done as the program starts, whatever the command.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that gives expr compiled, and compiles it on the first call. Like
// [regexp.MustCompile], that call panics if expr is not valid.
func Regexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
