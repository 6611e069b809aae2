// Package procs finds the other processes that have a file open.
package procs

import "time"

// process is another program that has the store open.
type process struct {
	PID     int
	Name    string
	Args    []string // may hold a secret, so they are never shown
	Started time.Time
	IsCairn bool
}
