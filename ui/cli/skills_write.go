package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"cairn/skills"
	"cairn/store"
)

// skillWriter holds what the commands that change a skill share.
type skillWriter struct {
	env
	force bool
}

func (w *skillWriter) writer() skills.Writer {
	return skills.Writer{Home: w.app.Home(), Force: w.force}
}

func (w *skillWriter) forceFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&w.force, "force", false, "save it even if the scan finds it dangerous")
}

func (w *skillWriter) print(done skills.Written, err error) error {
	if err != nil {
		return err
	}
	return w.out.Result(done, "%s%s.", done.Diff, done.Message)
}

func (w *skillWriter) create() *cobra.Command {
	var category, description string
	var source contentSource
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Write a new skill, from a template or from given text",
		Long: `Write a new skill. With no text given, the template opens in $VISUAL or $EDITOR; with --description
and no terminal, the template is saved as it is.`,
		Example: `  cairn skills create deploy --category ops
  cairn skills create rollback --file draft.md`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, name := cmd.Context(), args[0]
			if err := w.writer().Vacant(ctx, name, category); err != nil {
				return err
			}
			save := func(text string) (skills.Written, error) { return w.writer().Create(ctx, name, category, text) }
			template := skills.Template(name, description)
			if description != "" && !w.out.Interactive() {
				return w.print(save(template))
			}
			content, given, err := source.read(cmd, w.out)
			if err != nil {
				return err
			}
			if given {
				return w.print(save(string(content)))
			}
			return w.print(editCopy(w.out, "SKILL.md", template, save))
		},
	}
	cmd.Flags().StringVar(&category, "category", "", "put it in the folder `NAME`, if the agent has categories")
	cmd.Flags().StringVar(&description, "description", "", "fill the template's description with `TEXT`")
	source.flags(cmd)
	cmd.MarkFlagsMutuallyExclusive("description", "content", "file")
	w.forceFlag(cmd)
	return cmd
}

func (w *skillWriter) edit() *cobra.Command {
	var source contentSource
	cmd := &cobra.Command{
		Use:   "edit NAME [PATH]",
		Short: "Edit a skill's SKILL.md, or edit or add one of its files",
		Long: `Replace SKILL.md, or the file PATH, with the text given; with none, edit a private copy in $VISUAL or
$EDITOR. If the result cannot be saved, the copy stays and the error says where. A new file goes
under references/, templates/, assets/ or scripts/.`,
		Example: `  cairn skills edit deploy
  cairn skills edit deploy scripts/check.sh --file check.sh`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, file := cmd.Context(), strings.Join(args[1:], "")
			content, given, err := source.read(cmd, w.out)
			if err != nil {
				return err
			}
			if given {
				return w.print(w.writer().WriteFile(ctx, args[0], file, content))
			}
			revision, err := w.writer().Revise(ctx, args[0], file)
			if err != nil {
				return err
			}
			if revision.Notice != "" && w.out.Interactive() {
				if err := w.out.Confirm(ctx, revision.Notice+". Edit it?"); err != nil {
					return err
				}
			}
			return w.print(editCopy(w.out, revision.File, revision.Text, func(text string) (skills.Written, error) {
				return w.writer().Save(ctx, revision, text)
			}))
		},
	}
	source.flags(cmd)
	w.forceFlag(cmd)
	return cmd
}

func (w *skillWriter) patch() *cobra.Command {
	var r skills.Replacement
	cmd := &cobra.Command{
		Use:     "patch NAME [PATH] --old TEXT --new TEXT",
		Short:   "Replace a passage in a skill's SKILL.md, or in one of its files",
		Example: `  cairn skills patch deploy --old "port 80" --new "port 8080"`,
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("old") || !cmd.Flags().Changed("new") {
				return store.Errorf(store.BadArguments, "a patch needs both --old and --new").Hintf(`--new "" removes the passage`)
			}
			r.File = strings.Join(args[1:], "")
			return w.print(w.writer().Patch(cmd.Context(), args[0], r))
		},
	}
	cmd.Flags().StringVar(&r.Old, "old", "", "the `TEXT` to replace; its white space may differ")
	cmd.Flags().StringVar(&r.New, "new", "", "the `TEXT` to put in its place")
	cmd.Flags().BoolVar(&r.All, "all", false, "replace every match")
	w.forceFlag(cmd)
	return cmd
}

func (w *skillWriter) delete() *cobra.Command {
	return &cobra.Command{
		Use:   "delete NAME [PATH]",
		Short: "Delete a skill, or one of its files; undo brings it back",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 {
				return w.print(w.writer().RemoveFile(cmd.Context(), args[0], args[1]))
			}
			var err error
			if w.force, err = w.confirmDespiteJobs(cmd.Context(), "Delete", args); err != nil {
				return err
			}
			if err := w.print(w.writer().Delete(cmd.Context(), args[0])); err != nil {
				return err
			}
			w.out.Notef("'cairn skills undo' brings it back.")
			return nil
		},
	}
}

func (w *skillWriter) fix() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "fix NAME",
		Short: "Mend a skill that the agent reads differently from its author, and show the diff",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			repair, err := w.writer().PlanFix(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			steps := strings.Join(repair.Steps, "; ")
			if steps == "" {
				return w.print(w.writer().Fix(cmd.Context(), repair))
			}
			if repair.Notice != "" {
				w.out.Warn(repair.Notice)
			}
			if dryRun {
				return w.print(skills.Written{Skill: repair.Skill, Diff: repair.Diff, Message: "Would " + steps}, nil)
			}
			done, err := w.writer().Fix(cmd.Context(), repair)
			done.Message += ": " + steps
			return w.print(done, err)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the fix, and change nothing")
	return cmd
}

func (w *skillWriter) undoCommand(name, short string, step store.Step) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return w.print(w.writer().TakeBack(cmd.Context(), undoStep(cmd, step)))
		},
	}
	if step != store.RedoLast {
		clientFlag(cmd)
	}
	cmd.Flags().BoolVar(&w.force, "force", false, "do it even if the files have changed since")
	return cmd
}
