package store

import (
	"errors"
	"fmt"

	"cairn/store/guard"
)

// Code says what kind of failure an [Error] is. The values are part of the JSON contract.
type Code string

// The kinds of failure.
const (
	BadArguments Code = "bad_arguments"
	NoMatch      Code = "no_match"
	Ambiguous    Code = "ambiguous"
	OverBudget   Code = "over_budget"
	Blocked      Code = "blocked"
	Conflict     Code = "conflict"
	NotFound     Code = "not_found"
	InUse        Code = "in_use"
	TooLong      Code = "too_long"
	Damaged      Code = "damaged"
	Busy         Code = "busy"
	ReadOnly     Code = "read_only"
	Unsupported  Code = "unsupported"
	Unavailable  Code = "unavailable"
)

// Error is a failure that a person can act on: Message names the cause and Hint the next step.
// Callers branch on Code, never on the text.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`

	cause error
	step  string // Hint before [Error.OrForce] added to it
}

// Errorf returns an Error with a formatted message. Its %w operands become its causes.
func Errorf(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: err}
}

// Hintf sets the next step and returns e.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// OrForce marks e as a refusal that --force overrides, adds that to its hint, and returns e.
func (e *Error) OrForce() *Error {
	e.step, e.Hint = e.Hint, forceHint(e.Hint, "--force")
	return e
}

// WithForce explains err for a front end in which control does the job of --force, or nothing does
// if control is empty. Only the hint of a refusal marked by [Error.OrForce] changes.
func WithForce(err error, control string) *Error {
	explained := *Explain(err)
	for e, ok := &explained, true; ok; e, ok = errors.AsType[*Error](e.cause) {
		if e.step != "" {
			explained.Hint = forceHint(e.step, control)
		}
	}
	return &explained
}

func forceHint(step, control string) string {
	if control == "" {
		return step
	}
	return step + ", or store it as it is with " + control
}

func (e *Error) Error() string { return e.Message }

// Unwrap leads to the causes, if there are any.
func (e *Error) Unwrap() error { return e.cause }

// Is reports whether err is an [Error] with the given code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// GuardError returns nil if v allows its text, and otherwise a [Blocked] error that explains the first finding.
func GuardError(v guard.Verdict) error {
	if v.Allowed() {
		return nil
	}
	f := v.Findings[0]
	step := "reword it"
	if f.Class == guard.Secret {
		step = "say where the secret is kept instead"
	}
	return Errorf(Blocked, "the guard refused this text: it %s (“%s”)", f.Reason, f.Excerpt).
		Hintf("%s", step).OrForce()
}
