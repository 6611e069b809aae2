package demo

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"io/fs"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"cairn/store/sessions"
)

// script is one conversation in conversations/*.yaml.
type script struct {
	Title string `yaml:"title"`
	// When is "31d 10:25", for that time of day 31 days ago, or an age such as "25m".
	When        string `yaml:"when"`
	Source      string `yaml:"source"` // cli if absent
	Model       string `yaml:"model"`
	Open        bool   `yaml:"open"`         // not ended yet
	Continues   string `yaml:"continues"`    // title of the conversation that was compressed into this one
	DelegatedBy string `yaml:"delegated_by"` // title of the conversation that started this subagent
	Project     string `yaml:"project"`      // for Claude Code, its folder from that of the user
	Steps       []step `yaml:"steps"`

	start        time.Time
	id, parentID string
	folder       string
	endReason    string
}

// step is something said, or one tool call with its result. It sets one field of the first two groups.
type step struct {
	User    string `yaml:"user"`
	Agent   string `yaml:"agent"`
	Summary string `yaml:"summary"` // what compression left of the conversation before

	Run      string      `yaml:"run"`      // a shell command, with Out and Exit
	Patch    string      `yaml:"patch"`    // a file to edit, with Old and New
	Skill    string      `yaml:"skill"`    // a skill to read, or its File; with Old and New, one to patch
	Delegate string      `yaml:"delegate"` // a goal for a subagent, with Out
	Memory   *memoryCall `yaml:"memory"`   // its result is computed
	Tool     string      `yaml:"tool"`     // any other tool, with Args and Out

	Out  string         `yaml:"out"`
	Exit int            `yaml:"exit"`
	Old  string         `yaml:"old"`
	New  string         `yaml:"new"`
	File string         `yaml:"file"`
	Args map[string]any `yaml:"args"`
}

// loadScripts returns every conversation, oldest first.
func loadScripts(now time.Time) ([]script, error) {
	names, err := fs.Glob(data, "conversations/*.yaml")
	if err != nil {
		return nil, err
	}
	var all []script
	for _, name := range names {
		scripts, err := readScripts(name, now)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, scripts...)
	}
	slices.SortStableFunc(all, func(a, b script) int { return a.start.Compare(b.start) })
	return all, link(all)
}

// folders says where the conversations of each file were held.
var folders = map[string]string{
	"conversations/product.yaml":  "~/code/kilnbook",
	"conversations/business.yaml": "~/notes",
	"conversations/homelab.yaml":  "~/code/homelab",
}

func readScripts(name string, now time.Time) ([]script, error) {
	text, err := data.ReadFile(name)
	if err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	var scripts []script
	if err := decoder.Decode(&scripts); err != nil {
		return nil, err
	}
	for i := range scripts {
		if scripts[i].Source == "" { // only a terminal has a working folder
			scripts[i].folder = folders[name]
		}
		if err := scripts[i].setStart(now); err != nil {
			return nil, err
		}
	}
	return scripts, nil
}

// setStart sets the start and the id. Each command builds the sample again, so the id must stay the same
// all day for one command's output to work in the next.
func (s *script) setStart(now time.Time) error {
	var days, hour, minute int
	dated := strings.Contains(s.When, "d")
	if dated {
		if _, err := fmt.Sscanf(s.When, "%dd %d:%d", &days, &hour, &minute); err != nil {
			return fmt.Errorf("when %q: %w", s.When, err)
		}
	}
	year, month, day := now.Date()
	s.start = time.Date(year, month, day-days, hour, minute, 0, 0, now.Location())
	s.id = fmt.Sprintf("%s_%06x", s.start.Format("20060102_150405"), crc32.ChecksumIEEE([]byte(s.When))>>8)
	if dated {
		return nil
	}
	age, err := time.ParseDuration(s.When)
	s.start = now.Add(-age).Truncate(time.Second)
	return err
}

// endReasons is how a conversation ends, by source, unless it is compressed.
var endReasons = map[string]string{
	"telegram": "session_reset", "discord": "session_reset", "cron": "cron_complete", "subagent": "agent_close",
}

// link joins each script to the earlier one that it comes from, and sets the reason why each ends.
func link(scripts []script) error {
	for i := range scripts {
		s := &scripts[i]
		s.endReason = endReasons[s.Source]
		title := cmp.Or(s.Continues, s.DelegatedBy)
		if title == "" {
			continue
		}
		parent := slices.IndexFunc(scripts[:i], func(earlier script) bool { return earlier.Title == title })
		if parent < 0 {
			return fmt.Errorf("no conversation before %q is titled %q", s.Title, title)
		}
		s.parentID = scripts[parent].id
		if s.Continues != "" {
			scripts[parent].endReason = sessions.Compressed
		}
	}
	return nil
}
