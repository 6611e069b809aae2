package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/files"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func (r *root) agentsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "agents",
		Short: "List the agents that cairn knows, and which are on this machine",
		Long: "List the agents that cairn knows, each with the home that it would use. With no flag,\n" +
			"cairn opens the first that is found.",
		Example: "  cairn agents\n  cairn --agent claude memory list\n  cairn --agent all sessions search docker",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			agents := r.app.Installed()
			table := output.Table{Columns: []output.Column{{Name: "ID", Whole: true}, {Name: "AGENT"}, {Name: "FOUND"}, {Name: "HOME"}}}
			for _, a := range agents {
				table.Rows = append(table.Rows, []string{a.ID, a.Name, map[bool]string{true: "yes", false: "no"}[a.Found], a.Home})
			}
			return r.out.Table(map[string]any{"agents": agents}, table)
		},
	}
}

// acrossCommands take --agent all, but not with one of singleHomeFlags.
var (
	acrossCommands = []string{
		"cairn", "cairn sessions list", "cairn sessions search", "cairn sessions show", "cairn search", "cairn insights", "cairn agents",
	}
	singleHomeFlags = []string{"summarize", "rebuild", "connect"}
)

// chooseAgent settles which agent the flags ask for, and refuses --agent all where it has no meaning.
func (r *root) chooseAgent(cmd *cobra.Command) error {
	switch {
	case r.sero && r.home.Agent != "" && r.home.Agent != "sero":
		return store.Errorf(store.BadArguments, "--sero and --agent each choose an agent").Hintf("pass one of them")
	case r.sero:
		r.home.Agent = "sero"
	case !r.home.Named() && cmd == r.cmd && cmd.Flags().Changed("resume") && r.resume.ref == "" && cmd.Flags().NArg() == 0:
		r.home.Agent = app.AllAgents // the picker offers every conversation that can be resumed
	}
	if r.home.Agent != app.AllAgents || cmd.Annotations[onlyHelp] != "" {
		return nil
	}
	what := cmd.CommandPath()
	if i := slices.IndexFunc(singleHomeFlags, cmd.Flags().Changed); i >= 0 {
		what += " --" + singleHomeFlags[i]
	} else if slices.Contains(acrossCommands, what) {
		return nil
	}
	return store.Errorf(store.BadArguments, "%s works on one agent at a time", what).
		Hintf("give --agent one of %s; --agent all is for sessions list, search and show, and for search, insights and --resume",
			strings.Join(app.AgentIDs(), ", "))
}

// lookElsewhere names the way to the homes that were not looked in, if the user chose none and there are others.
func (c env) lookElsewhere() string {
	if !c.app.HasUnchosenHomes() {
		return ""
	}
	return "--agent all looks in every agent and profile, not only in " + files.AbbreviateHome(c.app.Home().Dir)
}

// orElsewhere adds [env.lookElsewhere] to the hint of an error that a conversation was not found.
func (c env) orElsewhere(err error) error {
	if !store.Is(err, store.NotFound) {
		return err
	}
	if step := c.lookElsewhere(); step != "" {
		e := store.Explain(err)
		return e.Hintf("%s; %s", step, e.Hint)
	}
	return err
}
