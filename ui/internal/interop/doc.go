// Package interop tests the built cairn beside the real Hermes, which talks to a stand-in model in a network namespace
// of its own. The tests skip without HERMES_SRC, or where no namespace can be made.
package interop
