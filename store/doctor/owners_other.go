//go:build !unix

package doctor

// checkOwners has nothing to check on systems that use access control lists.
func (*run) checkOwners() {}
