// Package transcript is what an agent says of its conversations when it has no database that cairn can search.
// The agent lists and parses them; package store/sessions/index does the masking, storing and searching.
package transcript

import (
	"context"
	"time"

	"cairn/store"
)

// Agent is an agent whose conversations cairn indexes. Its methods change no file, and may run concurrently.
type Agent interface {
	// Transcripts lists the conversations of home, in any order. It runs before every command, so it should
	// do no more than list folders and stat files. If a folder cannot be listed, it returns the error beside
	// the conversations that it did find, and the others are not taken for deleted.
	Transcripts(ctx context.Context, home store.Home) ([]Source, error)
	// Parse passes the messages of a conversation to emit, in order, without holding them. Given the checkpoint of an
	// earlier call, it passes only those that were added since, or fails with [ErrRewritten] before it passes any.
	Parse(ctx context.Context, home store.Home, source Source, checkpoint []byte, emit func(Message) error) (Conversation, error)
}

// Source is one stored conversation, not yet read.
type Source struct {
	ID       string    // the conversation's
	Paths    []string  // the files that hold it
	Stamp    string    // changes whenever the conversation may have, as its files' sizes and times do
	Modified time.Time // the newest are read first
	Size     int64     // in bytes, for showing progress
	Listing  any       // what else the agent learnt while listing, for its own use in Parse
}

// Conversation is what is known of a conversation once all of it has been parsed, earlier calls included.
type Conversation struct {
	Title      string // "" if it has none
	Project    string // the folder in which it started
	Model      string
	Origin     string // how it was started, such as "cli" or "exec"
	Handle     string // what the agent resumes it by, if that is not its id
	ForkOf     string // the id of the conversation that it was forked from, if that is recorded
	SubagentOf string // the id of the conversation whose subagent it is; such a one is searched but not listed
	Prompt     string // the memory, instructions and list of skills that it was sent, if they are recorded
	Archived   bool
	Pinned     bool
	Hidden     bool // it is no conversation of the person's, such as a file with no prompt, and is neither listed nor searched
	Usage      Usage

	Undone []string // the keys of the messages that are off the live branch
	// Checkpoint is for the next call of [Agent.Parse]; nil to be parsed from the start each time. Any words in it must be
	// plain text or JSON, since one that holds a secret is not kept.
	Checkpoint []byte
}

// Usage counts the tokens of a conversation's own turns, leaving out those that it inherited.
type Usage struct{ Input, Output, CacheRead, CacheWrite, Reasoning int }

// Role says whose words a message holds.
type Role string

// The roles.
const (
	Person    Role = "user"      // typed by the person, and nothing else
	Assistant Role = "assistant" // one reply of the model: its text, reasoning and calls
	Tool      Role = "tool"      // the result of a call, or the output of a command that the person ran
	Summary   Role = "summary"   // what stands for the earlier messages after a compaction; shown and not searched
	Notice    Role = "notice"    // an event that is shown and not searched: an interrupt, an error, a reset
)

// Message is one message, as decoded text. What the agent injected or copied is never a Message.
type Message struct {
	// Key identifies the message among all those of the home. Copies in forks share it, and give one hit in a search.
	Key       string
	Inherited bool // it is known to be a copy from another conversation
	Role      Role
	Time      time.Time
	Text      string // with "[image]" in place of a picture
	Reasoning string
	Calls     []Call
	CallID    string   // of the call that a Tool message answers
	ToolName  string   // of that call
	Failed    bool     // that call failed, so its edits were not made
	Skills    []string // the skills that the message uses, each by its name or the absolute path of its SKILL.md

	// Before has, in a Tool message, what each file that the call wrote held until then, if the result says. It is by
	// path, and "" for a new file. For an edit that is not whole, it means that every match of Old was replaced,
	// and that a deletion took the line break after it.
	Before map[string]string
}

// Call is the model's request to run a tool.
type Call struct {
	ID, Name  string
	Arguments string // JSON
	Edits     []Edit
}

// Edit is one change that a call asked for in a file.
type Edit struct {
	Path     string // absolute
	Whole    bool   // New is the whole file; otherwise it takes the place of Old
	Old, New string
}
