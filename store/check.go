package store

import "strings"

// Status is how a [Check] came out. The values are part of the JSON contract.
type Status string

// The outcomes of a check.
const (
	StatusOK   Status = "ok"
	StatusWarn Status = "warn" // the agent works, but not as its owner would expect
	StatusFail Status = "fail" // the agent has lost the use of something
)

// Check is one result of a check-up. It holds no private text, so that it can be shared.
type Check struct {
	Name    string `json:"name"` // an area and a subject, such as memory.budget; each finding has a Check of its own
	Status  Status `json:"status"`
	Message string `json:"message"`
	Hint    string `json:"hint"`             // the next step, unless all is well
	Repair  string `json:"repair,omitempty"` // what cairn can safely do about it
}

// Area returns the first part of the name, such as "memory".
func (c Check) Area() string {
	area, _, _ := strings.Cut(c.Name, ".")
	return area
}
