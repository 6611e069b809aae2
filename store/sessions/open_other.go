//go:build !linux

package sessions

// processesHolding finds nothing on a system without /proc.
func processesHolding(string) (found []process, complete bool) { return nil, false }
