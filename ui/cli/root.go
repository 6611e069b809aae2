package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/themes"
	"cairn/ui"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
	"cairn/ui/internal/term/background"
	"cairn/ui/mcp"
	"cairn/views"
)

// root is the cairn command itself, with the flags that it does not leave to a subcommand.
type root struct {
	env
	cmd     *cobra.Command
	version string

	home        app.Options
	sero        bool
	theme, tab  string
	showVersion bool
	resume      resumeFlags

	parsed bool // the command line's syntax was accepted
}

func newRoot(a *app.App, out *output.Printer, version string) *root {
	r := &root{env: env{a, out}, version: version}
	r.cmd = &cobra.Command{
		Use:   "cairn",
		Short: "Read, search and correct an AI agent's memory, skills and conversations",
		Long: `cairn reads, searches and corrects an AI agent's memory, skills and
conversations, in place and while the agent runs. It works with Hermes,
Claude Code, Codex, OpenClaw and Sero, and uses the first that it finds.
On a terminal, with no command, it opens its interface.`,
		Example: `  cairn --demo                     # try it on a sample home
  cairn --agent claude             # open Claude Code's files for this folder
  cairn sessions search "docker"   # find a past conversation
  cairn -c "my project"            # see its recap, and continue it`,
		Args:              r.checkArgs,
		PersistentPreRunE: r.prepare,
		RunE:              r.run,
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	r.cmd.SetIn(out.In)
	r.cmd.SetErr(out.Err)
	r.defineFlags()
	r.cmd.AddCommand(
		r.memoryCommand(), r.memoryLogCommand(), r.scratchpadCommand(), r.engramsCommand(), r.honchoCommand(),
		r.skillsCommand(), r.sessionsCommand(), r.insightsCommand(), r.searchCommand(), r.seroSearchCommand(), r.contextCommand(),
		r.changesCommand(), r.agentsCommand(), r.profileCommand(), r.doctorCommand(version), r.mcpCommand(version),
	)
	useDecimal(r.cmd)
	r.configureBuiltins()
	groupCommands(r.cmd)
	return r
}

func (r *root) defineFlags() {
	global := r.cmd.PersistentFlags()
	global.StringVar(&r.home.Home, "home", "", "use the agent's home in `DIR`, not the default one")
	global.StringVarP(&r.home.Profile, "profile", "p", "", "use the agent's profile `NAME`")
	agents := append(app.AgentIDs(), app.AllAgents)
	global.Var(choice{&r.home.Agent, agents}, "agent", "use the agent `ID`: "+strings.Join(agents, ", "))
	completeFlag(r.cmd, "agent", agents...)
	global.StringVar(&r.home.Project, "project", "", "use the project in `DIR`, not the working folder")
	global.BoolVar(&r.sero, "sero", false, "the same as --agent sero")
	global.BoolVar(&r.home.Demo, "demo", false, "use a throw-away sample home")
	global.BoolVar(&r.home.ReadOnly, "read-only", false, "write nothing")
	global.BoolVar(&r.out.JSON, "json", false, "print one JSON object")
	global.BoolVarP(&r.out.Yes, "yes", "y", false, "skip confirmations")
	themeNames := []string{"auto", "dark", "light", "mono"}
	global.Var(choice{&r.theme, themeNames}, "theme", "use the colours `NAME`: auto, dark, light or mono")
	completeFlag(r.cmd, "theme", themeNames...)
	_ = r.cmd.MarkPersistentFlagDirname("home") // fails only for a missing flag
	_ = r.cmd.MarkPersistentFlagDirname("project")

	own := r.cmd.Flags()
	choiceFlag(r.cmd, &r.tab, "tab", "open on `NAME`: memory, skills, sessions, context or changes",
		string(views.Memory), string(views.Skills), string(views.Sessions), string(views.Context), string(views.Changes))
	r.defineResumeFlags()
	own.BoolVar(&r.showVersion, "version", false, "print the version")
}

// checkArgs allows arguments only as the further words of a title to resume.
func (r *root) checkArgs(cmd *cobra.Command, args []string) error {
	if r.resuming() {
		return nil
	}
	return noSuchCommand(cmd, args)
}

// prepare runs before every command: it ends the checks of syntax, and chooses the home.
func (r *root) prepare(cmd *cobra.Command, _ []string) error {
	if err := cmd.ValidateRequiredFlags(); err != nil {
		return err
	}
	if err := cmd.ValidateFlagGroups(); err != nil {
		return err
	}
	r.parsed = true
	if !r.needsHome(cmd) {
		return nil
	}
	// An unset variable in a script must not send its writes to the default home.
	for _, name := range []string{"home", "profile", "project"} {
		if flag := cmd.Flag(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return store.Errorf(store.BadArguments, "--%s is empty", name).Hintf("give it a value, or leave it out")
		}
	}
	if err := r.chooseAgent(cmd); err != nil {
		return err
	}
	if cmd.CommandPath() == "cairn mcp" {
		r.home.Hermes = mcp.HermesHome(r.out.Err)
	}
	if err := r.app.Open(cmd.Context(), r.home); err != nil {
		return err
	}
	r.out.ThemeName = r.themeName()
	if err := r.checkProject(cmd); err != nil {
		return err
	}
	return checkTargets(cmd, r.app)
}

// checkProject refuses a --project that is no folder, unless it only chooses conversations, which outlive their folders.
func (r *root) checkProject(cmd *cobra.Command) error {
	dir := r.app.ProjectFilter()
	if dir == "" || r.resuming() || strings.HasPrefix(cmd.CommandPath(), "cairn sessions") {
		return nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return store.Errorf(store.NotFound, "the project %s is not a folder", dir).Hintf("give the folder that the agent starts in")
	}
	return nil
}

// needsHome is false for help, completion, the version and the list of agents, which work even if no home can be found.
func (r *root) needsHome(cmd *cobra.Command) bool {
	if cmd == r.cmd {
		return !r.showVersion
	}
	top := strings.Fields(cmd.CommandPath())[1]
	return (top != "agents" || r.home.Demo) && top != "help" && top != "completion" && top != cobra.ShellCompRequestCmd
}

func (r *root) run(cmd *cobra.Command, args []string) error {
	switch {
	case r.showVersion:
		return r.out.Result(map[string]string{"version": r.version}, "cairn %s", r.version)
	case r.resuming():
		return r.recap(cmd.Context(), args)
	case r.resume.exec:
		return store.Errorf(store.BadArguments, "--exec needs a conversation to continue").Hintf("add --continue, or --resume ID|TITLE")
	case r.resume.refresh:
		return store.Errorf(store.BadArguments, "--refresh needs a conversation to refresh").Hintf("add --continue, or --resume ID|TITLE")
	case r.out.Interactive():
		return r.openInterface(cmd.Context(), views.Goto{Tab: views.Tab(r.tab)})
	default:
		return cmd.Help()
	}
}

// configureBuiltins makes cobra's help and completion commands behave like the others: an unknown
// word is bad syntax, and the output is one object under --json.
func (r *root) configureBuiltins() {
	var script strings.Builder
	r.cmd.SetOut(&script) // the completion commands keep the writer that they are made with
	r.cmd.InitDefaultCompletionCmd()
	r.cmd.SetOut(r.out.Out)
	r.cmd.InitDefaultHelpCmd()
	r.cmd.SetHelpFunc(r.help)

	for _, cmd := range r.cmd.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = r.checkTopic
		case "completion":
			cmd.Args, cmd.RunE = noSuchCommand, showHelp
			cmd.PersistentPostRunE = func(*cobra.Command, []string) error {
				if script.Len() == 0 { // no shell was named, and the help has been printed
					return nil
				}
				return r.out.Result(map[string]string{"script": script.String()}, "%s", &script)
			}
		}
	}
}

func (r *root) checkTopic(_ *cobra.Command, words []string) error {
	topic, rest, err := r.cmd.Find(words)
	if err != nil {
		return err
	}
	return noSuchCommand(topic, rest)
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// help prints a command's help as a result, so that it too is one object under --json.
func (r *root) help(cmd *cobra.Command, _ []string) {
	text := strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)) + "\n\n" + cmd.UsageString()
	_ = r.out.Result(map[string]string{"help": text}, "%s", text) // cobra has no use for the error
}

// colorDeadline is how long a terminal that answers no query at all delays the first frame.
const colorDeadline = 150 * time.Millisecond

// openInterface runs the terminal interface, beginning at start.
func (r *root) openInterface(ctx context.Context, start views.Goto) error {
	return r.runInterface(ctx, ui.Options{Start: start})
}

// runInterface completes opts with what the flags have chosen, and runs the terminal interface.
func (r *root) runInterface(ctx context.Context, opts ui.Options) error {
	opts.Home, opts.Demo, opts.Version = r.app.Home(), r.app.Demo(), r.version
	if opts.All = r.app.Across() && opts.Start.Ref == ""; opts.All {
		opts.Start.Tab = cmp.Or(opts.Start.Tab, views.Sessions)
	}
	opts.NameProject = r.app.ProjectFilter() != ""
	if r.out.ThemeName == themes.Auto {
		answer := background.Ask(r.out.In, r.out.Out, colorDeadline)
		opts.Filter = answer.Filter
		switch {
		case answer.Light:
			r.out.ThemeName = themes.Light
		case answer.Known:
			r.out.ThemeName = themes.Dark
		}
	}
	opts.Theme, opts.Warnings = r.out.Theme(), r.out.TakeWarnings()
	return ui.Run(ctx, r.out.In, r.out.Out, opts)
}

// themeName returns the theme that was asked for: by --theme, else by NO_COLOR, else in cairn's
// configuration.
func (r *root) themeName() themes.Name {
	flag := themes.Name(r.theme)
	switch {
	case flag != "" && flag != themes.Auto:
		return flag
	case os.Getenv("NO_COLOR") != "":
		return themes.Mono
	case flag == themes.Auto:
		return flag
	}
	name, err := themes.Parse(strings.ToLower(r.app.Settings().String("theme", string(themes.Auto))))
	if err != nil {
		r.out.Warn(fmt.Sprintf("%s: %v; choose auto, dark, light or mono", r.app.Home().Own("config.yaml"), err))
		return themes.Auto
	}
	return name
}
