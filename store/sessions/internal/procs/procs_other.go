//go:build !linux

package procs

// Using finds nothing on a system without /proc.
func Using(string) (found []Process, complete bool) { return nil, false }
