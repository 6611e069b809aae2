package mcp

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/sys/textfmt"
	"cairn/ui/internal/app"
)

// serverName is the name under which cairn is registered.
const serverName = "cairn"

// Installed is the result of [Install].
type Installed struct {
	Client  string   `json:"client"`  // the id of the agent that now has the server
	Agent   string   `json:"agent"`   // the id of the agent whose home is served
	Home    string   `json:"home"`    // that home
	Server  []string `json:"server"`  // the command line that the client will start
	Command []string `json:"command"` // the client's own command, which was run
}

// Clients returns the ids of the agents that [Install] can register cairn with.
func Clients() (ids []string) {
	for _, a := range app.Agents() {
		if _, ok := a.(agent.MCPClient); ok {
			ids = append(ids, a.ID())
		}
	}
	return ids
}

// Install registers cairn with an agent, through that agent's own command, to serve the home of a. The home is spelled out,
// since a client starts its servers in another folder and environment. An earlier registration is replaced.
func Install(ctx context.Context, a *app.App, clientID string) (Installed, error) {
	owner, served := app.AgentByID(strings.ToLower(clientID)), a.Home()
	client, ok := owner.(agent.MCPClient)
	choices := "choose one of " + strings.Join(Clients(), ", ") + "; any other client can start `cairn mcp`"
	switch {
	case owner == nil:
		return Installed{}, store.Errorf(store.BadArguments, "cairn knows no agent %q", clientID).Hintf("%s", choices)
	case !ok:
		return Installed{}, store.Errorf(store.Unsupported, "%s has no command that registers an MCP server", owner.Name()).Hintf("%s", choices)
	case a.Demo():
		return Installed{}, store.Errorf(store.Unsupported, "the sample home is gone when this command ends, so it cannot be served later").
			Hintf("leave out --demo")
	}
	server, err := serverCommand(a)
	if err != nil {
		return Installed{}, err
	}
	profile := "" // an agent's profile is registered in that profile
	if owner == served.Agent {
		profile = a.Options().Profile
	}
	home, err := owner.Locate(profile)
	if home.Dir == "" { // a home that is only missing is made by the agent's command
		return Installed{}, err
	}
	setup, err := client.MCPSetup(home, serverName, server)
	if err != nil {
		return Installed{}, err
	}
	return Installed{owner.ID(), served.Agent.ID(), served.Dir, server, setup.Add}, register(ctx, owner.Name(), setup)
}

// serverCommand returns the command line that serves the home of a from anywhere.
func serverCommand(a *app.App) ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// A package manager's link stays the same when an upgrade moves the file behind it.
	if linked, err := exec.LookPath(serverName); err == nil && filepath.IsAbs(linked) && store.SamePath(linked, self) {
		self = linked
	}
	home := a.Home()
	server := []string{self, "mcp", "--agent", home.Agent.ID(), "--home", home.Dir}
	if project := a.ProjectFilter(); project != "" {
		server = append(server, "--project", project)
	}
	if home.ReadOnly {
		server = append(server, "--read-only")
	}
	return server, nil
}

func register(ctx context.Context, client string, setup agent.MCPSetup) error {
	run := func(argv []string) (string, error) {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Env, cmd.Stdin, cmd.WaitDelay = append(cmd.Environ(), setup.Env...), strings.NewReader(setup.Input), time.Second
		out, err := cmd.CombinedOutput()
		if errors.Is(err, exec.ErrWaitDelay) { // it succeeded, and left a process of its own running
			err = nil
		}
		return strings.TrimSpace(ansi.Strip(string(out))), err
	}
	out, err := run(setup.Add)
	if err != nil && setup.Remove != nil && strings.Contains(out, setup.Exists) {
		if out, err = run(setup.Remove); err == nil {
			out, err = run(setup.Add)
		}
	}
	if err == nil && slices.ContainsFunc(setup.Failures, func(text string) bool { return strings.Contains(out, text) }) {
		err = errors.New("it saved nothing")
	}
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	words := make([]string, len(setup.Add))
	for i, word := range setup.Add {
		words[i] = store.ShellQuote(word)
	}
	line := strings.Join(slices.Concat(setup.Env, words), " ")
	if errors.Is(err, exec.ErrNotFound) {
		return store.Errorf(store.Unavailable, "%s is not installed, or not on your PATH", setup.Add[0]).
			Hintf("install %s and try again, or run this where it is: %s", client, line)
	}
	reason := cmp.Or(textfmt.Head(textfmt.OneLine(out), 600), err.Error())
	return store.Errorf(store.Unavailable, "%s did not register cairn: %s", client, reason).
		Hintf("mend that and try again, or run it yourself: %s", line)
}
