// Package app chooses the home, builds each of its stores once, and hands them to the front ends. Nothing is
// opened until it is used, so a command pays only for what it touches.
package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cairn/search"
	"cairn/skills"
	"cairn/skills/changes"
	"cairn/skills/hub"
	"cairn/store"
	"cairn/store/agent"
	"cairn/store/agent/hermes"
	"cairn/store/doctor"
	"cairn/store/files"
	"cairn/store/memory"
	"cairn/store/record"
	"cairn/store/resume"
	"cairn/store/sessions"
	"cairn/store/sessions/multi"
	"cairn/themes"
	"cairn/ui/internal/demo"
)

// Options choose the home. At most one of Home, Profile and Demo may be set.
type Options struct {
	Home     string // exactly this folder, instead of the one that the agent would use
	Profile  string // one of the agent's profiles
	Agent    string // the id of the agent, or [AllAgents]; without it, the owner of Home or the first that has a home
	Demo     bool   // a throw-away sample home
	ReadOnly bool
	Project  string // the folder that the next session would start in, instead of the working folder

	// Hermes is the home of the Hermes that started cairn, if one did. It takes the place of a HERMES_HOME that is not set.
	Hermes store.Home
}

// Named reports whether a flag or HERMES_HOME chooses the home.
func (o Options) Named() bool {
	return o.Home != "" || o.Profile != "" || o.Agent != "" || o.Demo || homeInEnvironment()
}

func homeInEnvironment() bool { return strings.TrimSpace(os.Getenv("HERMES_HOME")) != "" }

// App is one home and its stores. Call [App.Open] before any other method, and [App.Close] at the
// end. It is not for concurrent use, though the stores that it hands out may be.
type App struct {
	home       store.Home
	opts       Options
	settings   *store.Config
	memory     *memory.Store
	sessions   *sessions.DB
	removeDemo func()

	parent   *App      // the App that [App.For] made this one from
	others   []*App    // those that it made from this one
	all      multi.Set // see [App.AllSessions]
	unlisted []string  // why homes may be missing from it
}

// At returns the App of a home that is already chosen. It needs no [App.Open].
func At(home store.Home, demo bool) *App { return &App{home: home, opts: Options{Demo: demo}} }

// AllFrom is [At] for every home that can be reached from one.
func AllFrom(home store.Home, demo bool) *App {
	return &App{home: home, opts: Options{Demo: demo, Agent: AllAgents}}
}

// Open chooses the home. Apart from a sample home, it creates nothing.
func (a *App) Open(ctx context.Context, opts Options) (err error) {
	if a.home, err = a.choose(ctx, opts); err != nil {
		return err
	}
	a.home.ReadOnly, a.home.Expected, a.opts = opts.ReadOnly, a.home.Exists(), opts
	if opts.Project != "" {
		if a.home.Project, err = absolute(opts.Project); err != nil {
			return err
		}
	} else if !opts.Demo {
		a.home.Project, _ = os.Getwd() // a working folder that was deleted is no project
	}
	return nil
}

// choose returns the home that opts name, with its agent.
func (a *App) choose(ctx context.Context, opts Options) (home store.Home, err error) {
	asked := AgentByID(opts.Agent)
	switch {
	case opts.Demo && (opts.Home != "" || opts.Profile != ""):
		return home, store.Errorf(store.BadArguments, "--demo brings its own home").Hintf("leave out --home and --profile, or --demo")
	case opts.Home != "" && opts.Profile != "":
		return home, store.Errorf(store.BadArguments, "--home and --profile each choose a home").
			Hintf("pass one of them; a profile's folder is ROOT/profiles/NAME")
	case opts.Agent == AllAgents && (opts.Home != "" || opts.Profile != ""):
		return home, store.Errorf(store.BadArguments, "--agent all opens every home, so none can be named").
			Hintf("leave out --home and --profile, or --agent all")
	case opts.Agent == AllAgents && !opts.Demo:
		return firstHome()
	case opts.Demo:
		return a.buildDemo(ctx, cmp.Or(asked, DefaultAgent()))
	case opts.Home != "":
		home.Dir, err = absolute(opts.Home)
	case opts.Hermes.Dir != "" && !homeInEnvironment() && (asked == nil || asked == opts.Hermes.Agent):
		if home = opts.Hermes; opts.Profile != "" {
			home, err = hermes.Sibling(opts.Hermes, opts.Profile)
		}
	case asked != nil:
		home, err = asked.Locate(opts.Profile)
	default:
		home, err = discover(opts.Profile)
	}
	switch {
	case err != nil:
		return store.Home{}, err
	case asked != nil:
		home.Agent, err = asked, checkOwner(asked, home.Dir)
	case home.Agent == nil || home.Agent == DefaultAgent(): // HERMES_HOME may name any agent's home
		home.Agent, err = recognize(home.Dir)
	}
	return home, err
}

// absolute also expands a leading ~, which shells leave alone in --home=~/dir.
func absolute(dir string) (string, error) {
	dir, err := files.ExpandHome(dir)
	if err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// buildDemo makes the sample homes in a temporary folder, and returns that of one agent.
func (a *App) buildDemo(ctx context.Context, owner agent.Agent) (store.Home, error) {
	user, remove, err := files.MkdirTemp("", files.SampleUser)
	if err != nil {
		return store.Home{}, err
	}
	user, a.removeDemo = store.ResolveSymlinks(user), remove
	first := store.Home{Dir: filepath.Join(user, "."+DefaultAgent().ID()), Agent: DefaultAgent(), Sealed: true}
	if err := errors.Join(demo.Build(ctx, first, time.Now()), demo.BuildClaude(user, time.Now())); err != nil {
		return store.Home{}, err
	}
	dir, found := samplePath(first, owner)
	if !found {
		return store.Home{}, store.Errorf(store.Unsupported, "there is no sample home of %s", owner.Name()).
			Hintf("try --demo alone, or with --agent claude")
	}
	return Reopen(first, store.Profile{Agent: owner.ID(), Path: dir}), nil
}

// Close closes what was opened, and removes a sample home.
func (a *App) Close() error {
	if a.parent != nil {
		return a.parent.Close()
	}
	if a.removeDemo != nil {
		defer a.removeDemo()
	}
	var errs []error
	for _, each := range append(a.others, a) {
		if each.sessions != nil {
			errs = append(errs, each.sessions.Close())
		}
	}
	return errors.Join(errs...)
}

// Home returns the chosen home.
func (a *App) Home() store.Home { return a.home }

// ProjectFilter returns the absolute path that --project gave, or "" without the flag: a filter has no default.
func (a *App) ProjectFilter() string {
	if a.opts.Project == "" {
		return ""
	}
	return a.home.Project
}

// Demo reports whether the home is the throw-away sample.
func (a *App) Demo() bool { return a.opts.Demo }

// Options returns the options that chose the home.
func (a *App) Options() Options { return a.opts }

// Commands returns the prefixes that commands in hints need in order to act on the home. It keeps --home as it was typed.
func (a *App) Commands() store.Commands {
	if a.home.Dir == "" {
		return store.Commands{}
	}
	commands := a.home.Commands()
	if a.opts.Demo && a.home.Agent != DefaultAgent() {
		commands.Cairn = "cairn --demo --agent " + a.home.Agent.ID()
	}
	if a.opts.Home != "" {
		commands.Cairn = "cairn --home " + store.ShellQuote(a.opts.Home)
		if a.opts.Agent != "" { // the folder may be empty, and so not say whose it is
			commands.Cairn += " --agent " + a.opts.Agent
		}
	}
	if a.opts.Project != "" {
		commands.Cairn += " --project " + store.ShellQuote(a.opts.Project)
	}
	return commands
}

// Settings returns cairn's own configuration.
func (a *App) Settings() *store.Config {
	if a.settings == nil {
		a.settings = a.home.Settings()
	}
	return a.settings
}

// Memory returns the store of memory entries.
func (a *App) Memory() *memory.Store {
	if a.memory == nil {
		a.memory = memory.New(a.home)
	}
	return a.memory
}

// Finder returns a search over all layers, with an empty cache.
func (a *App) Finder() *search.Finder { return search.New(a.Memory(), a.Sessions()) }

// Changes returns the log of changes to memory and skills.
func (a *App) Changes() *changes.Log { return changes.New(a.Memory(), a.Sessions()) }

// Hub returns the installer of skills.
func (a *App) Hub() *hub.Hub { return hub.New(a.home) }

// Recorder returns the recorder of conversations.
func (a *App) Recorder() *record.Recorder { return record.New(a.Memory(), a.Sessions(), time.Now) }

// Doctor returns the doctor of the home.
func (a *App) Doctor() doctor.Doctor {
	return doctor.Doctor{
		Home: a.home, Memory: a.Memory(), Sessions: a.Sessions(), Commands: a.Commands(),
		CheckSkills: skills.Diagnose, Sanitize: themes.Line,
		IsTheme: func(name string) bool { _, err := themes.Parse(name); return err == nil },
	}
}

// Resumer returns the program that continues the home's conversations.
func (a *App) Resumer() resume.Program {
	return resume.New(a.home, a.Settings(), a.opts.Demo, themes.Line)
}

// Sessions returns the store of conversations.
func (a *App) Sessions() *sessions.DB {
	if a.sessions == nil {
		a.sessions = sessions.Open(a.home)
	}
	return a.sessions
}

// Warnings lists what is wrong with the two configurations and the stores in use, or nothing if
// no home was chosen.
func (a *App) Warnings() []string {
	if a.home.Dir == "" {
		return nil
	}
	if a.Across() { // each result has the warnings of its stores
		return a.unlisted
	}
	warnings := slices.Concat(a.home.Config().Warnings(), a.Settings().Warnings())
	if a.sessions != nil {
		warnings = append(warnings, a.sessions.Warnings()...)
	}
	return warnings
}
