package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"cairn/skills"
	"cairn/store"
	"cairn/store/profile"
	"cairn/ui/internal/app"
	"cairn/ui/internal/output"
)

func (c env) profileCommand() *cobra.Command {
	return group("profile", "List profiles, and move one between machines",
		c.profileList(), c.profileExport(), c.profileImport())
}

func (c env) profileList() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the homes and profiles of every agent",
		Long:    "List the homes and profiles of every agent. The one that cairn is using has a *, and the one\nin which each agent starts is called active.",
		Example: "  cairn profile list\n  cairn -p work memory read",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			profiles, warnings := app.Profiles(c.app.Home())
			c.out.Warn(warnings...)
			table := output.Table{Columns: []output.Column{{Name: "PROFILE", Whole: true}, {Name: "AGENT"}, {Name: "PATH"}}}
			for _, p := range profiles {
				if p.Current {
					p.Name += " *"
				}
				if p.Active {
					p.Agent += ", active"
				}
				table.Rows = append(table.Rows, []string{p.Name, p.Agent, p.Path})
			}
			return c.out.Table(map[string]any{"profiles": profiles}, table)
		},
	}
}

func (c env) profileExport() *cobra.Command {
	var o profile.ExportOptions
	cmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Pack memory, skills, settings and conversations, with secrets masked",
		Long: "Pack the home's memory, skills, settings and conversations into a .tar.gz that cairn and Hermes\n" +
			"can import. The agent may be running. Files of credentials, such as .env, are left out, and\n" +
			"secrets in all the rest are masked.",
		Example: "  cairn profile export hermes.tar.gz\n  cairn -p work profile export work.tar.gz --no-sessions",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Progress = c.out.Progress("Exporting")
			done, err := profile.Export(cmd.Context(), c.app.Home(), c.app.Sessions(), args[0], o)
			if store.Is(err, store.Conflict) {
				if err := c.out.Confirm(cmd.Context(), args[0]+" already exists. Replace it?"); err != nil {
					return err
				}
				o.Replace = true
				done, err = profile.Export(cmd.Context(), c.app.Home(), c.app.Sessions(), args[0], o)
			}
			if err != nil {
				return err
			}
			return c.out.Text(done, func(w io.Writer) {
				fmt.Fprintf(w, "Exported %s to %s.\n", english.Plural(done.Files, "file", ""), args[0])
				if done.Masked > 0 {
					fmt.Fprintf(w, "Masked %s; --keep-secrets makes an exact copy.\n", english.Plural(done.Masked, "secret", ""))
				}
				writeLeftOut(w, done.LeftOut)
			})
		},
	}
	cmd.Flags().BoolVar(&o.KeepSecrets, "keep-secrets", false, "mask nothing; files such as .env still stay out")
	cmd.Flags().BoolVar(&o.NoSessions, "no-sessions", false, "leave the conversations out")
	return cmd
}

// writeLeftOut lists the paths under their reasons.
func writeLeftOut(w io.Writer, all []profile.LeftOut) {
	var reasons []string
	paths := map[string][]string{}
	for _, left := range all {
		if paths[left.Reason] == nil {
			reasons = append(reasons, left.Reason)
		}
		paths[left.Reason] = append(paths[left.Reason], left.Path)
	}
	if len(all) > 0 {
		fmt.Fprintln(w, "\nLeft out:")
	}
	for _, reason := range reasons {
		fmt.Fprintf(w, "  %s\n    %s\n", reason, strings.Join(paths[reason], "\n    "))
	}
}

func (c env) profileImport() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Unpack an archive as a new profile",
		Long: "Unpack an archive made by cairn or by Hermes as a new profile, in the profiles folder of\n" +
			"Hermes's home or of --home. Nothing is overwritten, and a failure leaves nothing behind.\n" +
			"The profile is audited first, and a dangerous skill arrives disabled.",
		Example: "  cairn profile import work.tar.gz\n  cairn profile import hermes.tar.gz --name laptop",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if name == "" && cmd.Flags().Changed("name") {
				return store.Errorf(store.BadArguments, "--name is empty").Hintf("give it a value, or leave it out")
			}
			done, err := profile.Import(cmd.Context(), c.app.Home(), args[0], name, skills.AuditProfile, c.out.Progress("Importing"))
			if err != nil {
				return err
			}
			flag := "--home " + done.Path
			if found, err := app.DefaultAgent().Locate(done.Name); err == nil && found.Dir == done.Path {
				flag = "-p " + done.Name
			}
			return c.out.Result(done, "Imported %s into %s.\nOpen it with: cairn %s", english.Plural(done.Files, "file", ""), done.Path, flag)
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "call the profile `NAME`, not what the archive does")
	return cmd
}
