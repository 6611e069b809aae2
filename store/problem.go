package store

import "fmt"

// ProblemCode says what kind of [Problem] it is. Each package declares the codes that it reports.
type ProblemCode string

// Problem is something wrong that does not stop an action. Callers branch on Code, never on the
// message. In JSON it is the message alone.
type Problem struct {
	Code    ProblemCode
	Message string
}

// Problemf returns a Problem with a formatted message.
func Problemf(code ProblemCode, format string, args ...any) Problem {
	return Problem{Code: code, Message: fmt.Sprintf(format, args...)}
}

// MarshalText implements [encoding.TextMarshaler].
func (p Problem) MarshalText() ([]byte, error) { return []byte(p.Message), nil }

// Problems is a list of problems, in the order found.
type Problems []Problem

// Addf appends a problem with a formatted message.
func (ps *Problems) Addf(code ProblemCode, format string, args ...any) {
	*ps = append(*ps, Problemf(code, format, args...))
}

// Messages returns the message of each problem.
func (ps Problems) Messages() []string {
	var messages []string
	for _, p := range ps {
		messages = append(messages, p.Message)
	}
	return messages
}
