package sessions

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/procs"
	"cairn/store/sys/plainjson"
)

// OpenState says whether an agent has a conversation open now. A missing end time does not show
// that: Hermes leaves it out after a crash and after every `hermes chat -q`.
type OpenState int

// The states. The zero value means that the state was not checked.
const (
	OpenNo      OpenState = iota + 1
	OpenYes               // a turn is in progress, or a running agent is on this conversation
	OpenUnknown           // a running agent may be on it, or the system does not show its processes
)

// MarshalJSON writes true, false or null.
func (s OpenState) MarshalJSON() ([]byte, error) {
	if s != OpenYes && s != OpenNo {
		return []byte("null"), nil
	}
	return plainjson.Marshal(s == OpenYes)
}

// Warning describes a conversation that is or may be open, and is otherwise empty.
func (s OpenState) Warning() string {
	const risk = "; two agents on it would miss each other's turns and mix up its transcript"
	return map[OpenState]string{
		OpenYes:     "This conversation is open in a running agent" + risk,
		OpenUnknown: "This conversation never ended, and may be open in a running agent" + risk,
	}[s]
}

// OpenState reports whether session id is open in an agent now. It fails with NotFound for an unknown id.
func (sdb *DB) OpenState(ctx context.Context, id string) (OpenState, error) {
	return db.Get(ctx, sdb.ReadExisting, func(tx *db.Tx) (OpenState, error) {
		states, err := sdb.OpenStates(ctx, tx, []string{id}, time.Now())
		if err == nil && len(states) == 0 {
			err = db.NotFound(id)
		}
		return states[id], err
	})
}

// OpenStates returns the state of each of the sessions that exists. It scans the system's processes, so pass all the
// sessions in one call.
func (sdb *DB) OpenStates(ctx context.Context, tx *db.Tx, ids []string, now time.Time) (map[string]OpenState, error) {
	if tx.Indexed { // a transcript does not show whether its agent is still running
		return uncheckedStates(ctx, tx, ids)
	}
	agents, complete := sdb.runningAgents()
	busy, err := busySessions(ctx, tx, now, len(agents) > 0 || !complete)
	if err != nil {
		return nil, err
	}
	for i := range agents {
		if err := locateAgent(ctx, tx, &agents[i]); err != nil {
			return nil, err
		}
	}
	states := make(map[string]OpenState, len(ids))
	if complete && len(agents)+len(busy) == 0 { // nothing is open, so no row need be read
		ids, err := tx.Strings(ctx, "SELECT id FROM sessions WHERE id"+db.InList, db.JSONList(ids))
		for _, id := range ids {
			states[id] = OpenNo
		}
		return states, err
	}
	list, err := loadActivity(ctx, tx, `s.id IN (SELECT value FROM json_each(?))`, db.JSONList(ids))
	for _, a := range list {
		switch {
		case slices.Contains(busy, a.id), slices.ContainsFunc(agents, func(p agentProcess) bool { return p.session == a.id }):
			states[a.id] = OpenYes
		case !a.ended() && (!complete || slices.ContainsFunc(agents, a.mayBeIn)):
			states[a.id] = OpenUnknown
		default:
			states[a.id] = OpenNo
		}
	}
	return states, err
}

func uncheckedStates(ctx context.Context, tx *db.Tx, ids []string) (map[string]OpenState, error) {
	ids, err := tx.Strings(ctx, "SELECT id FROM sessions WHERE id"+db.InList, db.JSONList(ids))
	states := make(map[string]OpenState, len(ids))
	for _, id := range ids {
		states[id] = 0
	}
	return states, err
}

// busySessions returns the sessions for which Hermes has recorded work in progress. Admissions do not expire, so they
// count only while an agent may be running.
func busySessions(ctx context.Context, tx *db.Tx, now time.Time, running bool) ([]string, error) {
	work, err := chain.LoadWork(ctx, tx, now)
	owners := slices.Concat(work.Compressing, work.Leased)
	if running {
		owners = append(owners, work.Admitted...)
	}
	if err != nil || len(owners) == 0 {
		return nil, err
	}
	// Those records name a chat's first segment, and apply to the later ones too.
	segments, err := tx.Strings(ctx, `SELECT s.id FROM sessions s WHERE {s.chat_id} IN (SELECT value FROM json_each(?))`, db.JSONList(owners))
	if err != nil {
		return nil, err
	}
	return chain.WithContinuations(ctx, tx, append(owners, segments...))
}

// activity is when a session was last written to and ended, and what kind of process writes it.
type activity struct {
	id                 string
	terminal           bool // it was started from the command line, not by a gateway, a subagent or an editor
	written, stoppedAt Time
}

// ended reports whether the session ended after its last message. It did not if two agents had it open and only one has
// left.
func (a activity) ended() bool { return !a.stoppedAt.IsZero() && !a.written.After(a.stoppedAt.Time) }

// mayBeIn reports whether p could have the session open, given that it is not known to.
func (a activity) mayBeIn(p agentProcess) bool {
	switch {
	case p.gateway:
		return !a.terminal
	case p.certain:
		return !a.terminal && a.written.After(p.started)
	default:
		return true
	}
}

const lastWrittenSQL = `coalesce(` + db.LastMessageSQL + `, s.started_at)`

// loadActivity describes the sessions that meet a condition, in the order of their ids.
func loadActivity(ctx context.Context, tx *db.Tx, where string, args ...any) ([]activity, error) {
	return db.Collect(ctx, tx, `SELECT s.id, s.source = 'cli' AND {s.chat_id} IS NULL, `+lastWrittenSQL+`, {s.ended_at}
		FROM sessions s WHERE `+where+` ORDER BY s.id`, args, func(rows *sql.Rows) (a activity, err error) {
		err = rows.Scan((*db.Text)(&a.id), (*db.Flag)(&a.terminal), &a.written, &a.stoppedAt)
		return a, err
	})
}

// agentStartup is the longest that Hermes is taken to need between starting and naming its first session.
const agentStartup = 30 * time.Second

// locateAgent infers which session p has open, since Hermes records that only when it limits concurrent sessions.
// Hermes ends a session when it leaves it, so ended sessions are ruled out.
func locateAgent(ctx context.Context, tx *db.Tx, p *agentProcess) error {
	ids, err := chain.WithContinuations(ctx, tx, p.names)
	if err != nil {
		return err
	}
	named, err := loadActivity(ctx, tx, `s.id IN (SELECT value FROM json_each(?))`, db.JSONList(ids))
	if err != nil {
		return err
	}
	for _, a := range slices.Backward(named) {
		if !a.ended() || a.stoppedAt.Before(p.started) { // a resumed session keeps its old end while the agent starts
			p.session, p.certain = a.id, true
			return nil
		}
	}
	if p.gateway {
		return nil
	}
	recent, err := loadActivity(ctx, tx, lastWrittenSQL+` >= ?`, conv.Seconds(p.started))
	recent = slices.DeleteFunc(recent, func(a activity) bool { return !a.terminal })
	// An id begins with the local time at which it was made, so the earliest since p started is p's first.
	first := slices.IndexFunc(recent, func(a activity) bool {
		const layout = "20060102_150405"
		made, err := time.ParseInLocation(layout, a.id[:min(len(a.id), len(layout))], time.Local)
		return err == nil && !made.Before(p.started.Truncate(time.Second)) && made.Sub(p.started) < agentStartup
	})
	if first >= 0 && !recent[first].ended() {
		p.session, p.certain = recent[first].id, true
	} else if recent = slices.DeleteFunc(recent, activity.ended); len(recent) == 1 {
		p.session = recent[0].id
	}
	return err
}

// agentProcess is a process that may be an agent. Hermes keeps the store open for as long as it runs.
type agentProcess struct {
	started time.Time
	gateway bool     // it is the gateway, which serves every chat except the command line's
	names   []string // words that may be the id of its session
	session string   // the one that it is on, if that is known
	certain bool     // it has no other session open
}

// runningAgents returns the programs other than cairn that have the store open. complete is false
// if the system may be hiding one.
func (sdb *DB) runningAgents() (agents []agentProcess, complete bool) {
	processes, complete := procs.Using(sdb.Path)
	var gateway struct {
		PID int `json:"pid"`
	}
	var registry struct {
		Entries []struct {
			PID       int    `json:"pid"`
			SessionID string `json:"session_id"`
		} `json:"entries"`
	}
	readOptionalJSON(sdb.Home.Path("gateway.pid"), &gateway)
	readOptionalJSON(sdb.Home.Path("runtime", "active_sessions.json"), &registry)
	for _, p := range processes {
		if p.IsCairn {
			continue
		}
		agent := agentProcess{started: p.Started, gateway: p.PID == gateway.PID || slices.Contains(p.Args, "gateway")}
		agent.names = conv.Map(p.Args, func(arg string) string { return strings.TrimPrefix(arg, "--resume=") })
		for _, entry := range registry.Entries {
			if entry.PID == p.PID {
				agent.names = append(agent.names, entry.SessionID)
			}
		}
		agents = append(agents, agent)
	}
	return agents, complete
}

// readOptionalJSON decodes a JSON file, and ignores one that is missing or invalid.
func readOptionalJSON(path string, into any) {
	if data, err := store.ReadFile(path); err == nil {
		_ = json.Unmarshal(data, into)
	}
}
