package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store/sys/lazy"
	"cairn/store/yamldoc"
)

var idPattern = lazy.Regexp(`\b(?:ENG|ABS|META)-[A-Za-z0-9-]*[A-Za-z0-9]`)

// relink returns a copy of an engram in which each id that it links to is what
// edit makes of it. For "" the link goes, with the association that it is the target of.
func relink(engram *yaml.Node, edit func(id string) string) *yaml.Node {
	var walk func(string, *yaml.Node) *yaml.Node
	walk = func(_ string, n *yaml.Node) *yaml.Node {
		if n.Kind != yaml.ScalarNode {
			out := rebuild(n, walk)
			if yamldoc.Field(n, "target") != nil && yamldoc.Field(out, "target") == nil {
				return nil
			}
			return out
		}
		if n.Value == "" || idPattern().FindString(n.Value) != n.Value {
			return n
		}
		out := *n
		if out.Value = edit(n.Value); out.Value == "" {
			return nil
		}
		return &out
	}
	return rebuild(engram, func(key string, value *yaml.Node) *yaml.Node {
		switch key {
		case "relations", "associations", "derived_from", "abstract", "provenance":
			return walk(key, value)
		}
		return value
	})
}

// linked returns a copy of an engram with only its links to the ids in set.
// On the other side any other id is, or may come to be, a different engram's.
func linked(engram *yaml.Node, set map[string]bool) *yaml.Node {
	return relink(engram, func(id string) string {
		if set[id] {
			return id
		}
		return ""
	})
}

// renumber gives each local engram its peer's id, or a free one if its own
// means something else on the remote, and makes the links follow.
func renumber(local, remote []*entry, nextID string) []Move {
	taken, named, free := map[string]bool{}, map[string]bool{}, counter{}
	start, next := splitID(nextID)
	free[start] = next - 1
	rewritten := map[string]bool{}
	for _, r := range remote {
		taken[r.id], rewritten[r.id] = true, rewritten[r.id] || r.reason == Rewritten
		free.note(r.id)
		relink(r.Node, func(id string) string { named[id] = true; free.note(id); return id })
	}
	for _, l := range local {
		free.note(l.id)
	}

	var moves []Move
	now := map[string]string{}
	for _, l := range local {
		was := l.id
		switch {
		case l.peer != nil:
			l.id = l.peer.id
		case was == "" || rewritten[was]:
		case taken[was] || named[was] && l.reason == "":
			l.id = free.next(was)
		}
		taken[l.id] = true
		if now[was] == "" {
			now[was] = l.id
		}
		if l.id != was {
			moves = append(moves, Move{was, l.id})
		}
	}
	if len(moves) == 0 {
		return nil
	}
	for _, l := range local {
		l.Node = relink(with(l.Node, "id", l.id), func(id string) string { return cmp.Or(now[id], id) })
	}
	return moves
}

// counter holds the highest number in use after each start of an id.
type counter map[string]int

func splitID(id string) (start string, n int) {
	cut := strings.LastIndex(id, "-") + 1
	if n, err := strconv.ParseInt(id[cut:], 10, 64); err == nil && n < 1e15 {
		return id[:cut], int(n)
	}
	return id + "-", 0
}

func (c counter) note(id string) {
	start, n := splitID(id)
	c[start] = max(c[start], n)
}

// next returns a free id of the same day as id.
func (c counter) next(id string) string {
	start, _ := splitID(id)
	c[start]++
	return fmt.Sprintf("%s%03d", start, c[start])
}

// renamed returns a copy of an episode in which each id of an engram that has moved is the new one.
func renamed(n *yaml.Node, moves []Move) *yaml.Node {
	out := rebuild(n, func(_ string, child *yaml.Node) *yaml.Node { return renamed(child, moves) })
	if n.Kind == yaml.ScalarNode {
		out.Value = idPattern().ReplaceAllStringFunc(n.Value, func(id string) string {
			if i := slices.IndexFunc(moves, func(m Move) bool { return m.From == id }); i >= 0 {
				return moves[i].To
			}
			return id
		})
	}
	return out
}
