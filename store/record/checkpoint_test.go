package record_test

import (
	"slices"
	"strings"
	"testing"
)

func TestACheckpointComesWithEachAppendThatReachesTheInterval(t *testing.T) {
	const call = `{"role": "assistant", "tool_calls": [{"name": "terminal", "arguments": "{}"}]}` + "\n"
	for config, want := range map[string][]int{
		"": {15, 32},
		"skills:\n  creation_nudge_interval: 7\n": {14, 32},
		"skills:\n  creation_nudge_interval: 0\n": nil,
	} {
		s := newStudio(t, config)
		id := s.start("Long job")
		var got []int
		for _, calls := range []int{14, 1, 0, 1, 16} {
			if reply := s.say(id, strings.Repeat(call, calls)+exchange); reply.Checkpoint != "" {
				got = append(got, reply.ToolCalls)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %q, checkpoints came at %v, want %v", config, got, want)
		}
	}
}
