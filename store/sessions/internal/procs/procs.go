// Package procs finds the other processes that have a file open.
package procs

import "time"

// Process is another program that has the store open.
type Process struct {
	PID     int
	Name    string
	Args    []string // may hold a secret, so they are never shown
	Started time.Time
	IsCairn bool
}
