package sessions

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"cairn/store"
)

// process is another program that has the store open.
type process struct {
	pid     int
	name    string
	args    []string // may hold a secret, so they are never shown
	started time.Time
	cairn   bool
}

// agentProcess is a process that may be an agent. Hermes keeps the store open for as long as it runs.
type agentProcess struct {
	started time.Time
	gateway bool     // it serves many chats, and none of the command line's own
	names   []string // words that may be the id of its session
	session string   // the one that it is on, if that is known
	certain bool     // and so it is on no other
}

// runningAgents returns the programs other than cairn that have the store open. complete is false
// if the system may be hiding one.
func (db *DB) runningAgents() (agents []agentProcess, complete bool) {
	holding, complete := processesHolding(db.path)
	var gateway struct {
		PID int `json:"pid"`
	}
	var registry struct {
		Entries []struct {
			PID       int    `json:"pid"`
			SessionID string `json:"session_id"`
		} `json:"entries"`
	}
	readHint(db.home.Path("gateway.pid"), &gateway)
	readHint(db.home.Path("runtime", "active_sessions.json"), &registry)
	for _, p := range holding {
		if p.cairn {
			continue
		}
		agent := agentProcess{started: p.started, gateway: p.pid == gateway.PID || slices.Contains(p.args, "gateway")}
		for _, arg := range p.args {
			agent.names = append(agent.names, strings.TrimPrefix(arg, "--resume="))
		}
		for _, entry := range registry.Entries {
			if entry.PID == p.pid {
				agent.names = append(agent.names, entry.SessionID)
			}
		}
		agents = append(agents, agent)
	}
	return agents, complete
}

// readHint decodes a JSON file that Hermes may not have written. One that cannot be read says nothing.
func readHint(path string, into any) {
	if data, err := store.ReadFile(path); err == nil {
		_ = json.Unmarshal(data, into)
	}
}
