package app

import (
	"path/filepath"
	"slices"

	"cairn/search"
	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/sessions/multi"
	"cairn/ui/internal/demo"
)

// AllAgents is the value of [Options.Agent] that asks for every home.
const AllAgents = "all"

// Across reports whether the options ask for every home. The App's own home is then the first that was found.
func (a *App) Across() bool { return a.opts.Agent == AllAgents }

// HasUnchosenHomes reports whether the open home was merely the first found, and there are others.
func (a *App) HasUnchosenHomes() bool {
	if a.opts.Named() {
		return false
	}
	profiles, _ := Profiles(a.home)
	return len(profiles) > 1
}

// For returns the App of another home, which is closed with this one.
func (a *App) For(home store.Home) *App {
	if a.parent != nil {
		return a.parent.For(home)
	}
	if store.SamePath(home.Dir, a.home.Dir) {
		return a
	}
	if i := slices.IndexFunc(a.others, func(other *App) bool { return other.home.Dir == home.Dir }); i >= 0 {
		return a.others[i]
	}
	a.others = append(a.others, &App{home: home, opts: Options{Demo: a.opts.Demo, Project: a.opts.Project}, parent: a})
	return a.others[len(a.others)-1]
}

// Of returns the App of the home that a result of [App.AllSessions] came from.
func (a *App) Of(origin sessions.Origin) *App {
	if origin.Home == "" {
		return a
	}
	return a.For(Reopen(a.home, store.Profile{Agent: origin.Agent, Path: origin.Home}))
}

// AllSessions returns the conversations of every home if the options ask for that, and otherwise those of the App's own.
func (a *App) AllSessions() multi.Set {
	if !a.Across() {
		return multi.One(a.Sessions())
	}
	if a.all == nil {
		var profiles []store.Profile
		profiles, a.unlisted = Profiles(a.home)
		for _, p := range profiles {
			origin := sessions.Origin{Agent: p.Agent, Profile: p.Name, Home: p.Path, Label: Label(p, profiles)}
			a.all = append(a.all, multi.Member{Origin: origin, DB: a.Of(origin).Sessions()})
		}
	}
	return a.all
}

// Memories returns the memory of each home of [App.AllSessions], by its folder, or none if there is only the App's own.
func (a *App) Memories() map[string]*memory.Store {
	memories := map[string]*memory.Store{}
	for _, m := range a.AllSessions() {
		if m.Home != "" {
			memories[m.Home] = a.Of(m.Origin).Memory()
		}
	}
	return memories
}

// Search returns a search, with an empty cache, of every layer of the homes that the options ask for.
func (a *App) Search() search.Across {
	return search.NewAcross(a.AllSessions(), func(m multi.Member) *search.Finder { return a.Of(m.Origin).Finder() })
}

// Reopen returns the home of a profile, with the project and the restrictions of from.
func Reopen(from store.Home, p store.Profile) store.Home {
	from.Dir, from.Agent = p.Path, AgentByID(p.Agent)
	from.Expected = from.Exists()
	if from.Sealed && from.Project == "" && from.Layout().Guest { // a sample has no working folder, and such an agent needs one
		from.Project = demo.Project(filepath.Dir(from.Dir))
	}
	return from
}

// Label returns what to call a profile among others: its agent's name, and its own if that agent has more than one.
func Label(p store.Profile, among []store.Profile) string {
	name := AgentByID(p.Agent).Name()
	if slices.ContainsFunc(among, func(other store.Profile) bool { return other.Agent == p.Agent && other.Path != p.Path }) {
		name += " · " + p.Name
	}
	return name
}
