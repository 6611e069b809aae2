// Package app chooses the home, builds each of its stores once, and hands them to the front ends. Nothing is
// opened until it is used, so a command pays only for what it touches.
package app

import (
	"context"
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
	"cairn/store/agent/hermes"
	"cairn/store/doctor"
	"cairn/store/files"
	"cairn/store/memory"
	"cairn/store/record"
	"cairn/store/resume"
	"cairn/store/sessions"
	"cairn/themes"
	"cairn/ui/internal/demo"
)

// Options choose the home. At most one of Home, Profile and Demo may be set.
type Options struct {
	Home     string // exactly this folder, instead of the one that the agent would use
	Profile  string // one of the agent's profiles
	Agent    string // the id of the agent; without it, the owner of Home or the first that has a home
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
}

// At returns the App of a home that is already chosen. It needs no [App.Open].
func At(home store.Home, demo bool) *App { return &App{home: home, opts: Options{Demo: demo}} }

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
	case opts.Demo:
		err = a.buildDemo(ctx)
		return a.home, err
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

// buildDemo makes the sample home in a temporary folder.
func (a *App) buildDemo(ctx context.Context) error {
	dir, remove, err := files.MkdirTemp("", "demo")
	if err != nil {
		return err
	}
	a.home, a.removeDemo = store.Home{Dir: dir, Agent: DefaultAgent(), Sealed: true}, remove
	return demo.Build(ctx, a.home, time.Now())
}

// Close closes what was opened, and removes a sample home.
func (a *App) Close() error {
	if a.removeDemo != nil {
		defer a.removeDemo()
	}
	if a.sessions == nil {
		return nil
	}
	return a.sessions.Close()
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
	if a.opts.Home != "" {
		commands.Cairn = "cairn --home " + store.ShellQuote(a.opts.Home)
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
		a.sessions = sessions.New(a.home, sessions.DefaultPath(a.home))
	}
	return a.sessions
}

// Warnings lists what is wrong with the two configurations and the stores in use, or nothing if
// no home was chosen.
func (a *App) Warnings() []string {
	if a.home.Dir == "" {
		return nil
	}
	warnings := slices.Concat(a.home.Config().Warnings(), a.Settings().Warnings())
	if a.sessions != nil {
		warnings = append(warnings, a.sessions.Warnings()...)
	}
	return warnings
}
