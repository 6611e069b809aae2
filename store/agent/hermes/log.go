package hermes

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/sys/lazy"
)

var loggedCall = lazy.Regexp(`^(\S+ \S+) INFO \[([^\]\s]+)\] [\w.]+: tool \S+ completed \([\d.]+s, (\d+) chars\)`)

// LoggedCalls reads logs/agent.log and its rotated copies. It is the only trace of a background review, whose messages are not stored.
func (Agent) LoggedCalls(home store.Home, tool string) (calls []agent.LoggedCall) {
	mark := []byte(": tool " + tool + " completed (")
	for _, suffix := range []string{".3", ".2", ".1", ""} {
		data, _ := files.Read(home.Path("logs", "agent.log"+suffix))
		for line := range bytes.Lines(data) {
			if !bytes.Contains(line, mark) {
				continue
			}
			if m := loggedCall().FindSubmatch(line); m != nil {
				chars, _ := strconv.Atoi(string(m[3])) // it only breaks ties
				if at, err := time.ParseInLocation(time.DateTime, string(m[1]), time.Local); err == nil {
					calls = append(calls, agent.LoggedCall{SessionID: string(m[2]), Time: at.UTC(), ResultChars: chars})
				}
			}
		}
	}
	slices.SortStableFunc(calls, func(a, b agent.LoggedCall) int { return a.Time.Compare(b.Time) })
	return calls
}
