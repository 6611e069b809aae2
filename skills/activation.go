package skills

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/files"
)

// machine is what a skill's conditions are tested against.
type machine struct {
	platform     string          // as Python's sys.platform names it
	environments map[string]bool // the known ones, and whether each is active
	disabled     []string
	toolsets     toolsets
}

func inspect(home store.Home, config *store.Config, opts Options) machine {
	env := home.Env()
	surface := surfaceOf(env)
	m := machine{
		platform: platformName(cmp.Or(opts.OS, runtime.GOOS)),
		disabled: slices.Concat(config.Strings("skills.disabled"), config.Strings("skills.platform_disabled."+surface)),
		environments: map[string]bool{
			"kanban": env.Get("HERMES_KANBAN_TASK") != "" || env.Get("HERMES_KANBAN_BOARD") != "" ||
				slices.Contains(config.Strings("toolsets"), "kanban"),
			"docker": env.Get("KUBERNETES_SERVICE_HOST") != "" || anyExists("/.dockerenv", "/run/.containerenv"),
			"s6":     anyExists("/run/s6", "/package/admin/s6-overlay"),
		},
	}
	if opts.Toolsets != nil {
		m.toolsets = toolsets{available: map[string]bool{}}
		m.toolsets.set(opts.Toolsets, true, "")
	} else {
		m.toolsets = inferToolsets(home, config, surface)
	}
	return m
}

func surfaceOf(env store.Env) string { return cmp.Or(env.Get("HERMES_PLATFORM"), "cli") }

func anyExists(paths ...string) bool { return slices.ContainsFunc(paths, files.Exists) }

func platformName(name string) string {
	switch name = strings.ToLower(name); name {
	case "macos":
		return "darwin"
	case "windows":
		return "win32"
	default:
		return name
	}
}

func (m machine) runs(p profile) bool {
	return len(p.platforms) == 0 || slices.ContainsFunc(p.platforms, func(name string) bool {
		return strings.HasPrefix(m.platform, platformName(name))
	})
}

func (m machine) hosts(p profile) bool {
	return len(p.environments) == 0 || slices.ContainsFunc(p.environments, func(name string) bool {
		active, known := m.environments[strings.ToLower(name)]
		return active || !known
	})
}

func (m machine) disables(p profile, folder string) bool {
	return slices.Contains(m.disabled, p.name) || slices.Contains(m.disabled, folder)
}

// unavailableReason returns why a skill with this profile is not offered. The cause is "" if it is.
func (m machine) unavailableReason(p profile, folder string) (cause, why string) {
	switch {
	case m.disables(p, folder):
		return "disabled", "config.yaml lists it under skills"
	case !m.runs(p):
		return strings.Join(p.platforms, ", ") + " only", "it is not made for this platform"
	case !m.hosts(p):
		return strings.Join(p.environments, ", ") + " only", "none of its environments is active"
	default:
		return m.firstUnmetCondition(p)
	}
}

func (m machine) firstUnmetCondition(p profile) (cause, why string) {
	for _, key := range conditionKeys {
		kind, available := "toolset", m.toolsets.has
		if key == requiresTools || key == fallbackForTools {
			kind, available = "tool", m.toolsets.hasTool
		}
		required := key == requiresToolsets || key == requiresTools
		for _, name := range p.conditions[key] {
			switch has := available(name); {
			case required && !has:
				return "needs " + name, "that " + kind + " is not available" + m.toolsets.basis()
			case !required && has:
				return "fallback for " + name, "that " + kind + " is available" + m.toolsets.basis()
			}
		}
	}
	return "", ""
}

// hide gives the reason why s is not offered. An earlier one stays, and an empty cause changes nothing.
func (s *Skill) hide(cause, why string) {
	if s.Hidden == "" && cause != "" {
		s.Hidden, s.HiddenCause = Optional(cause+": "+why), cause
	}
}

// activate decides whether s is offered, as far as that depends on s alone.
func (m machine) activate(s *Skill) {
	s.Hidden, s.HiddenCause = "", ""
	if s.broken != nil {
		s.hide("broken", s.broken.Error())
		return
	}
	s.hide(m.unavailableReason(s.asWritten, s.folder()))
	switch {
	case m.disables(s.asWritten, s.folder()):
		s.refusal = store.Errorf(store.Unavailable, "the skill %q is disabled", s.Name).
			Hintf("take it off the disabled lists in config.yaml, or read it anyway with --all")
	case !m.runs(s.asWritten):
		s.refusal = store.Errorf(store.Unsupported, "the skill %q is not supported on this platform", s.Name).
			Hintf("it is for %s; read it anyway with --all", strings.Join(s.asWritten.platforms, ", "))
	}
}
