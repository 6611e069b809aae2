// Package reliability holds the tests that run the built program beside other writers, and kill it
// in the middle of its writes. docs/limits.md says what they promise and how to run them in full.
package reliability
