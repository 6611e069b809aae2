//go:build !unix

package doctor

// checkOwners has nothing to check where access is by lists, which owners and modes do not show.
func (*exam) checkOwners() {}
