package hermes

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/memory"
)

// Snapshot is what Hermes would freeze into a new session's prompt from one file.
type Snapshot struct {
	Target  memory.Target
	Text    string       // the block, byte for byte, or "" if there is none
	Entries []string     // those in Text, with a placeholder for each that is hidden
	Hidden  int          // how many of them are placeholders
	Absent  agent.Reason // why there is no block
}

// Snapshots returns the snapshot of every target, in the order of the prompt. Unlike [memory.Store.Read] it
// parses the files as Hermes does. They are read together because a fault in one can stop Hermes loading both.
func Snapshots(home store.Home) []Snapshot {
	config, dialect := home.Config(), home.Dialect()
	var snapshots []Snapshot
	var fault string
	for _, m := range memoryFiles {
		snapshot, fatal := readSnapshot(home, config, m)
		snapshots, fault = append(snapshots, snapshot), cmp.Or(fault, fatal)
	}
	for i, snapshot := range snapshots {
		if key := memoryFiles[i].enabledKey; !switchedOn(dialect, config, key) {
			snapshots[i] = Snapshot{Target: snapshot.Target, Absent: agent.Because(agent.CauseOff, key+" is false in config.yaml")}
		} else if fault != "" && snapshot.Absent.Cause == "" {
			snapshots[i] = Snapshot{Target: snapshot.Target, Absent: agent.Because("not loaded", fault)}
		}
	}
	return snapshots
}

// readSnapshot reads one file. Fatal, if set, is a fault that stops Hermes loading any memory.
func readSnapshot(home store.Home, config *store.Config, m memoryFile) (snapshot Snapshot, fatal string) {
	target := m.target
	snapshot.Target = target
	data, err := store.ReadFile(home.Path(m.path()))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		snapshot.Absent = agent.Because("unreadable", err.Error())
		return snapshot, ""
	}
	dialect := home.Dialect()
	view := file{dialect: dialect, data: data}.load()
	switch {
	case !view.loads && dialect.LoadsApart:
		snapshot.Absent = agent.Because("undecodable",
			fmt.Sprintf("%s is not UTF-8, so Hermes leaves it out; `%s` mends it", target.Name(), target.Command("repair")))
	case !view.loads:
		fatal = fmt.Sprintf("%s is not UTF-8, so Hermes starts with no memory at all; `%s` mends it", target.Name(), target.Command("repair"))
		snapshot.Absent = agent.Because("undecodable", fatal)
	case len(view.entries) == 0:
		snapshot.Absent = agent.Because(agent.CauseEmpty, target.Name()+" has no entries")
	case config.IsText(m.limitKey):
		fatal = m.limitKey + " is text to Hermes, so it starts with no memory at all; write a plain number in config.yaml"
	default:
		snapshot.Entries, snapshot.Hidden = redactBlocked(dialect, target, view.entries)
		snapshot.Text = Block(target, snapshot.Entries, config.Int(m.limitKey, m.defaultLimit))
	}
	return snapshot, fatal
}

// switchedOn reads a switch as Hermes does. To the old one any text is true, even "false"; to the current one, only four words are.
func switchedOn(dialect store.Dialect, config *store.Config, key string) bool {
	switch text := config.String(key, ""); {
	case !config.IsText(key):
		return config.Bool(key, true)
	case dialect.TextSwitches:
		return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(text)))
	default:
		return text != ""
	}
}

// redactBlocked replaces each entry that Hermes's scan blocks with its placeholder.
func redactBlocked(dialect store.Dialect, target memory.Target, entries []string) (shown []string, hidden int) {
	const placeholder = "[BLOCKED: %s entry contained threat pattern(s): %s. " +
		"Removed from system prompt; use memory(%s) to delete the original.]"
	call := "action=remove"
	if dialect.HintsAtTarget {
		call += fmt.Sprintf(", target='%s'", string(target))
	}
	for _, entry := range entries {
		if dialect.Scanner.HiddenReason(entry) != "" {
			entry = fmt.Sprintf(placeholder, target.Name(), strings.Join(dialect.Scanner.Threats(entry), ", "), call)
			hidden++
		}
		shown = append(shown, entry)
	}
	return shown, hidden
}

// Block returns entries as they stand in the agent's prompt, under a header that measures them
// against limit. No entries make no block.
func Block(target memory.Target, entries []string, limit int) string {
	if len(entries) == 0 {
		return ""
	}
	rule, used := strings.Repeat("═", 46), size(entries)
	title := memoryFiles[slices.IndexFunc(memoryFiles, func(m memoryFile) bool { return m.target == target })].title
	usage := humanize.Comma(int64(used)) + "/" + humanize.Comma(int64(limit))
	header := fmt.Sprintf("%s [%d%% — %s chars]", title, memory.Percent(used, limit), usage)
	return strings.Join([]string{rule, header, rule, memory.Join(entries)}, "\n")
}
