package mcp

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/ui/internal/app"
)

// hermesID is the id of Hermes, which is the one MCP client whose profile cairn can work out.
const hermesID = "hermes"

// hermesLog is where, in the profile that it runs under, Hermes sends the standard error of its MCP servers.
const hermesLog = "logs/mcp-stderr.log"

// HermesHome returns the home of the Hermes that started this process, or the zero Home if none is known to have.
// Hermes keeps HERMES_HOME from its MCP servers, so the file behind stderr is the only sign of its profile.
func HermesHome(stderr io.Writer) store.Home {
	file, ok := stderr.(*os.File)
	if !ok {
		return store.Home{}
	}
	log, err := file.Stat()
	if err != nil || !log.Mode().IsRegular() {
		return store.Home{}
	}
	var homes []store.Home
	if root, err := app.AgentByID(hermesID).Locate(store.DefaultProfile); err == nil {
		homes = hermesProfiles(root)
	}
	writesLog := func(home store.Home) bool {
		info, err := os.Stat(home.Path(hermesLog))
		return err == nil && os.SameFile(info, log)
	}
	switch homes = slices.DeleteFunc(homes, func(h store.Home) bool { return !writesLog(h) }); len(homes) {
	case 0: // a home outside the usual folder, which only Linux can name
		path, err := os.Readlink("/proc/self/fd/2")
		if home := (store.Home{Dir: filepath.Dir(filepath.Dir(path)), Agent: app.AgentByID(hermesID)}); err == nil && writesLog(home) {
			return home
		}
	case 1:
		return homes[0]
	}
	return store.Home{}
}

// hermesProfiles returns the Hermes profiles that share a root with home.
func hermesProfiles(home store.Home) (homes []store.Home) {
	profiles, _ := app.Profiles(home) // what cannot be listed cannot be served either
	for _, p := range profiles {
		if p.Agent == hermesID && p.Agent == home.Agent.ID() {
			homes = append(homes, store.Home{Dir: p.Path, Agent: home.Agent})
		}
	}
	return homes
}

// checkProfile returns an error if the client may be a Hermes that runs under another profile than the one served.
// The set-up line is in the message, since hints lose their commands on the way to a model.
func (s *server) checkProfile() error {
	hermes, served := s.opts.Hermes, s.home.Profile()
	var reason string
	switch {
	case hermes.Dir == "":
		// Hermes introduces itself by the default name of the Python SDK.
		name := strings.ToLower(s.clientName())
		if s.opts.Named || name != "mcp" && !strings.Contains(name, "hermes") || len(hermesProfiles(s.home)) < 2 {
			return nil
		}
		reason = fmt.Sprintf("cairn serves the profile %q, and cannot tell which one you run under. For each profile, the user should run: %s",
			served, "hermes -p NAME mcp add cairn --command cairn --args mcp --profile NAME")
	case !runByHermes(s.home, hermes):
		return nil // a home of cairn's own, or Sero's, which all profiles may share
	case !sameFolder(s.home.Dir, hermes.Dir):
		reason = fmt.Sprintf("cairn serves the profile %q in %s, but you run under %q in %s. The user should run: %s",
			served, s.home.Dir, hermes.Profile(), hermes.Dir, hermes.Commands().Agent+" mcp add cairn --command cairn --args mcp")
	case multiplexed(hermes) && len(hermesProfiles(hermes)) > 1:
		reason = fmt.Sprintf("cairn serves the profile %q, but Hermes shares it among all profiles (multiplex_profiles) "+
			"and does not say which one calls. Use Hermes's own tools", served)
	default:
		return nil
	}
	return store.Errorf(store.Conflict, "%s", reason).Hintf("nothing was written; tell the user")
}

// runByHermes reports whether home is a profile of the Hermes in hermes, or of another: cairn makes no logs folder.
func runByHermes(home, hermes store.Home) bool {
	_, err := os.Stat(home.Path("logs"))
	return home.Agent.ID() == hermesID && (err == nil || sameFolder(home.Root(), hermes.Root()))
}

func multiplexed(home store.Home) bool {
	config := home.Config()
	return config.Bool("gateway.multiplex_profiles", false) || config.Bool("multiplex_profiles", false)
}

func sameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
