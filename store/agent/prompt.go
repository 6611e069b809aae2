package agent

import (
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/memory"
)

// Prompter is an agent whose prompt cairn can reproduce. For any other, cairn shows the memory files as they are.
type Prompter interface {
	// Prompt returns what a new session would get. A source that cannot be read is a block that is left out.
	Prompt(home store.Home, in PromptInput) Prompt
}

// PromptDiffer is a Prompter whose stored prompts do not hold memory in § blocks.
type PromptDiffer interface {
	// DiffBlock compares blocks[index] with a stored prompt.
	DiffBlock(blocks []Block, index int, stored string) (added, removed []string)
}

// PromptSplitter is a Prompter whose stored prompts also hold instructions of its own.
type PromptSplitter interface {
	// SplitPrompt returns the identity and the project's files as they stand in a stored prompt, or "" for one that is not found.
	SplitPrompt(stored string) (identity, project string)
}

// FileSplitter is a Prompter whose stored prompts name the file of each text.
type FileSplitter interface {
	// SplitFiles returns, by absolute path, the text that a stored prompt has for each file that is a [Project] block.
	SplitFiles(stored string) map[string]string
}

// ProjectReader is a Prompter that loads files from the project's folder.
type ProjectReader interface {
	// ProjectFiles returns their paths from that folder, so that they can be watched.
	ProjectFiles() []string
}

// PromptInput is what the layers above store supply. The functions are costly, so an agent calls only those that it needs.
type PromptInput struct {
	Memory  *memory.Store
	Query   string         // the user's first message, or ""
	Skills  func() Block   // the skill index
	Engrams func() []Block // from the PLUR store
	// Search looks for the query in logs and conversations, and in memory too if asked. It returns the passages
	// that may enter a prompt, best first, and a block for each of the best that are not from memory.
	Search func(inMemory bool) (passages []string, matches []Block)
}

// MemoryOnly returns the input for a prompt that is wanted only for its memory, and so is quick to build.
func MemoryOnly(mem *memory.Store) PromptInput {
	return PromptInput{
		Memory:  mem,
		Skills:  func() Block { return Block{} },
		Engrams: func() []Block { return nil },
		Search:  func(bool) ([]string, []Block) { return nil, nil },
	}
}

// Prompt is the blocks of a prompt, before any budget is applied.
type Prompt struct {
	Blocks   []Block
	Warnings []string
	Unseen   string                    // what else is in a request, as a list in words
	Priority []BlockName               // the order in which blocks get room; by default, their own
	Join     func(sent []Block) string // makes one text of the included blocks; by default, a blank line is between them
}

// Text returns what the included blocks send.
func (p Prompt) Text() string {
	sent := slices.DeleteFunc(slices.Clone(p.Blocks), func(b Block) bool { return !b.Included || b.Text == "" })
	if p.Join != nil {
		return p.Join(sent)
	}
	return strings.Join(Texts(sent), "\n\n")
}

// Texts returns the text of each block.
func Texts(blocks []Block) (texts []string) {
	for _, b := range blocks {
		texts = append(texts, b.Text)
	}
	return texts
}

// BlockName identifies a block.
type BlockName string

// The blocks, in the order of the agent's prompt.
const (
	Identity BlockName = "identity"
	Skills   BlockName = "skills"
	Project  BlockName = "project" // a file of instructions in the project's folder; there may be several
	Memory   BlockName = BlockName(memory.Notes)
	User     BlockName = BlockName(memory.Profile)

	Instructions BlockName = "instructions" // the agent's own, which are measured and never part of a Prompt
	Personality  BlockName = "personality"  // text from the settings that is added to each request

	Scratchpad BlockName = BlockName(memory.Scratchpad)
	Engrams    BlockName = "engrams" // from the PLUR store; also each that the guard keeps out
	Honcho     BlockName = "honcho"  // the user's card
	Match      BlockName = "match"   // a passage that matches the query; there may be several
)

// Block is one part of the prompt, whether it is included or left out.
type Block struct {
	Name     BlockName `json:"name"`
	Title    string    `json:"title"`
	Text     string    `json:"text"`
	Tokens   int       `json:"tokens"`
	Included bool      `json:"included"`
	Reason   Reason    `json:"reason"`         // why it is in or out
	Faulty   bool      `json:"faulty"`         // the agent gets less than its owner wrote, and not by their choice
	Source   string    `json:"source"`         // the file or folder that it comes from
	Path     string    `json:"path,omitempty"` // Source, if that is a file

	// Extra marks a block that cairn can give to another program, but that the agent does not load.
	Extra bool `json:"extra,omitempty"`

	SessionID string `json:"session_id,omitempty"` // or else the conversation
	MessageID int64  `json:"message_id,omitempty"`
	EngramID  string `json:"engram_id,omitempty"` // of a block that is one engram
}

// Reason says why a block is in or out. In JSON it is one string.
type Reason struct {
	Cause       string // a word or two, for a column
	Explanation string
}

// The causes that code branches on. Any other is only shown.
const (
	CauseEmpty = "empty"
	CauseOff   = "switched off"
	CauseMatch = "match"
)

// Because returns a Reason.
func Because(cause, explanation string) Reason { return Reason{cause, explanation} }

func (r Reason) String() string {
	if r.Cause == "" {
		return r.Explanation
	}
	return r.Cause + ": " + r.Explanation
}

// MarshalText implements [encoding.TextMarshaler].
func (r Reason) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// Frozen reports whether a session's stored prompt holds such a block, so that the two can be compared.
func (b Block) Frozen() bool {
	return !slices.Contains([]BlockName{Match, Scratchpad, Engrams, Honcho, Personality, Instructions}, b.Name)
}

// Dropped reports whether b has text that was left out for lack of room.
func (b Block) Dropped() bool { return !b.Included && b.Tokens > 0 }

// Include returns b as part of the prompt.
func (b Block) Include(text string, reason Reason) Block {
	b.Text, b.Tokens, b.Included, b.Reason = text, store.Tokens(text), true, reason
	return b
}

// Without removes one item from all for each equal one in others. Repeats count, since two placeholders can be equal.
func Without(all, others []string) []string {
	spare := map[string]int{}
	for _, item := range others {
		spare[item]++
	}
	rest := []string{}
	for _, item := range all {
		if spare[item]--; spare[item] < 0 {
			rest = append(rest, item)
		}
	}
	return rest
}
