package merge

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"cairn/store/guard"
)

// Episodes is the outcome of merging episodes.
type Episodes struct {
	Local, Remote Edits
	Held, Refused int
}

// Follow returns the edits that keep local episodes naming the same engrams after p's moves.
func (p *Plan) Follow(local []Record) Edits {
	out := Edits{Replace: map[int]*yaml.Node{}}
	for i, r := range local {
		if n := renamed(r.Node, p.Moves); !same(n, r.Node) {
			out.Replace[i] = n
		}
	}
	return out
}

// Episodes is [Plan.Follow], and gives each side the episodes that it lacks. One stays
// where it is if it names an engram that does, or holds a secret or private text.
func (p *Plan) Episodes(local, remote []Record) Episodes {
	out := Episodes{Local: p.Follow(local)}
	leaks := func(s string) bool {
		return p.private.in(s) || p.holdsSecret(s) ||
			slices.ContainsFunc(idPattern().FindAllString(s, -1), func(id string) bool { return !p.public[id] })
	}
	for _, r := range missing(local, remote) {
		if n := renamed(r.Node, p.Moves); !r.Valid || anyText(n, leaks) {
			out.Held++
		} else {
			out.Remote.Add = append(out.Remote.Add, withoutComments(n))
		}
	}
	for _, r := range missing(remote, local) {
		if !r.Valid || anyText(r.Node, p.unsafe) {
			out.Refused++
		} else {
			out.Local.Add = append(out.Local.Add, r.Node)
		}
	}
	return out
}

func (p *Plan) unsafe(s string) bool {
	return p.holdsSecret(s) || !plainWord(s) && !guard.Scan(s).Allowed()
}

// missing returns the records in list whose id none in others has.
func missing(list, others []Record) []Record {
	seen := map[string]bool{}
	for _, r := range others {
		seen[r.ID()] = true
	}
	var out []Record
	for _, r := range list {
		if !seen[r.ID()] {
			seen[r.ID()], out = true, append(out, r)
		}
	}
	return out
}
