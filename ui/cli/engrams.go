package cli

import (
	"fmt"
	"math"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/plur"
	"cairn/themes"
)

// engramsGroup is what the engrams commands share.
type engramsGroup struct {
	env
	path string
}

func (c env) engramsCommand() *cobra.Command {
	g := &engramsGroup{env: c}
	cmd := group("engrams", "Keep lessons in PLUR's store, which agents share",
		g.list(), g.learn(), g.correct(), g.recall(), g.feedback(), g.forget(),
		g.episodes(), g.capture(), g.sync(), g.undo(), g.redo())
	cmd.PersistentFlags().StringVar(&g.path, "path", "", "use the store in `DIR`, not $PLUR_PATH or ~/.plur")
	_ = cmd.MarkPersistentFlagDirname("path") // fails only for a missing flag
	return cmd
}

// run returns a RunE that opens the chosen store and calls do.
func (g *engramsGroup) run(do func(cmd *cobra.Command, engrams *plur.Store, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		// An unset shell variable must not send a write to the user's real store.
		if cmd.Flags().Changed("path") && g.path == "" {
			return store.Errorf(store.BadArguments, "--path is empty").Hintf("give it the folder that holds engrams.yaml, or leave it out")
		}
		engrams, err := plur.Locate(g.app.Home(), g.path)
		if err != nil {
			return err
		}
		return do(cmd, engrams, args)
	}
}

func (g *engramsGroup) list() *cobra.Command {
	var filter plur.Filter
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "Show the engrams, and how strong each is now",
		Example: "  cairn engrams list --scope project:storefront",
		Args:    cobra.NoArgs,
		RunE: g.run(func(_ *cobra.Command, engrams *plur.Store, _ []string) error {
			result, err := engrams.List(filter)
			switch {
			case err != nil, len(result.Engrams) > 0:
			case engrams.Exists():
				g.out.Notef("No engrams to show; --all adds the retired and the expired.")
			default:
				g.out.Notef("There are no engrams in %s; 'cairn engrams learn STATEMENT' makes the first.", engrams.Dir())
			}
			return g.show(result, err)
		}),
	}
	cmd.Flags().StringVar(&filter.Scope, "scope", "", "only engrams of `SCOPE`, and personal ones")
	cmd.Flags().BoolVar(&filter.All, "all", false, "also retired, dormant, candidate and expired engrams")
	return cmd
}

func lessonFlags(cmd *cobra.Command, lesson *plur.Lesson, defaultScope string) {
	flags := cmd.Flags()
	flags.StringVar(&lesson.Scope, "scope", "", "apply it in `SCOPE`, such as project:NAME or local; by default "+defaultScope)
	choiceFlag(cmd, &lesson.Type, "type", "file it as `TYPE`: behavioral, terminological, procedural or architectural",
		"behavioral", "terminological", "procedural", "architectural")
	choiceFlag(cmd, &lesson.Visibility, "visibility", "make it `WHAT`: private, which is never pushed, public or template",
		"private", "public", "template")
	flags.StringSliceVar(&lesson.Tags, "tags", nil, "give it the tags `A,B`")
	flags.StringVar(&lesson.Domain, "domain", "", "put it under a dotted `DOMAIN`, such as ops.deploy")
	flags.StringVar(&lesson.Rationale, "rationale", "", "keep `TEXT` as the reason for it")
	flags.StringVar(&lesson.Source, "source", "", "keep `TEXT` as where it comes from")
	flags.BoolVar(&lesson.Pinned, "pin", false, "put it in every context of its scope")
	flags.BoolVar(&lesson.Force, "force", false, "store text that the guard refuses, but never a secret")
}

func (g *engramsGroup) learn() *cobra.Command {
	var lesson plur.Lesson
	cmd := &cobra.Command{
		Use:     "learn STATEMENT",
		Short:   "Store a lesson",
		Example: `  cairn engrams learn "Use pnpm, never npm." --scope project:storefront --tags pnpm`,
		Args:    cobra.MinimumNArgs(1),
		RunE: g.run(func(cmd *cobra.Command, engrams *plur.Store, args []string) error {
			lesson.Statement = strings.Join(args, " ")
			return g.show(engrams.Learn(cmd.Context(), lesson))
		}),
	}
	lessonFlags(cmd, &lesson, "that of .plur.yaml, else global")
	return cmd
}

func (g *engramsGroup) correct() *cobra.Command {
	var lesson plur.Lesson
	cmd := &cobra.Command{
		Use:     "correct ID STATEMENT",
		Short:   "Store a lesson that takes the place of a wrong one",
		Example: `  cairn engrams correct ENG-2026-03-01-005 "Staging deploys from main."`,
		Args:    cobra.MinimumNArgs(2),
		RunE: g.run(func(cmd *cobra.Command, engrams *plur.Store, args []string) error {
			lesson.Statement = strings.Join(args[1:], " ")
			return g.show(engrams.Correct(cmd.Context(), args[0], lesson))
		}),
	}
	lessonFlags(cmd, &lesson, "that of the old engram")
	return cmd
}

func (g *engramsGroup) recall() *cobra.Command {
	var query plur.Query
	cmd := &cobra.Command{
		Use:     "recall QUERY",
		Short:   "Find engrams by their words, which also refreshes them",
		Example: "  cairn engrams recall deploy staging --preview",
		Args:    cobra.MinimumNArgs(1),
		RunE: g.run(func(cmd *cobra.Command, engrams *plur.Store, args []string) error {
			if query.Limit < 0 {
				return negativeLimit()
			}
			query.Text = strings.Join(args, " ")
			result, err := engrams.Recall(cmd.Context(), query)
			if err == nil && len(result.Engrams) == 0 {
				g.out.Notef("No engram matches; 'cairn engrams list' shows them all.")
			}
			return g.show(result, err)
		}),
	}
	cmd.Flags().StringVar(&query.Scope, "scope", "", "only engrams of `SCOPE`, and personal ones")
	cmd.Flags().IntVar(&query.Limit, "limit", 20, "at most `N` engrams; 0 for all")
	cmd.Flags().BoolVar(&query.Preview, "preview", false, "only look: write nothing")
	return cmd
}

func negativeLimit() error {
	return store.Errorf(store.BadArguments, "--limit is negative").Hintf("give a count, or 0 for no limit")
}

func (g *engramsGroup) feedback() *cobra.Command {
	return &cobra.Command{
		Use:     "feedback ID positive|negative|neutral",
		Short:   "Say whether an engram helped",
		Example: "  cairn engrams feedback ENG-2026-03-01-001 positive",
		Args:    cobra.ExactArgs(2),
		RunE: g.run(func(cmd *cobra.Command, engrams *plur.Store, args []string) error {
			return g.show(engrams.Feedback(cmd.Context(), args[0], args[1]))
		}),
	}
}

func (g *engramsGroup) forget() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "forget ID",
		Short:   "Retire an engram; undo brings it back",
		Example: "  cairn engrams forget ENG-2026-03-01-001",
		Args:    cobra.ExactArgs(1),
		RunE: g.run(func(cmd *cobra.Command, engrams *plur.Store, args []string) error {
			result, err := engrams.Forget(cmd.Context(), args[0], force)
			if err == nil && result.Engrams[0].Status != "retired" {
				result.Summary += " --force retires it now."
			}
			return g.show(result, err)
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "retire it even if it was learned more than once")
	return cmd
}

func (g *engramsGroup) undo() *cobra.Command {
	var client bool
	cmd := &cobra.Command{
		Use:   "undo",
		Short: "Take back your last change to the engrams",
		Args:  cobra.NoArgs,
		RunE: g.run(func(cmd *cobra.Command, engrams *plur.Store, _ []string) error {
			if client {
				return g.show(engrams.UndoClient(cmd.Context()))
			}
			return g.show(engrams.Undo(cmd.Context()))
		}),
	}
	cmd.Flags().BoolVar(&client, "client", false, "take back the last change that an agent made through MCP")
	return cmd
}

func (g *engramsGroup) redo() *cobra.Command {
	return &cobra.Command{
		Use:   "redo",
		Short: "Take back the last undo",
		Args:  cobra.NoArgs,
		RunE: g.run(func(cmd *cobra.Command, engrams *plur.Store, _ []string) error {
			return g.show(engrams.Redo(cmd.Context()))
		}),
	}
}

// show prints what a change did, if it was one, and then each engram.
func (g *engramsGroup) show(result plur.Result, err error) error {
	if err != nil {
		return err
	}
	return g.out.Styled(result, func() string {
		var blocks []string
		if result.Summary != "" {
			blocks = append(blocks, themes.Line(result.Summary)+"\n")
		}
		for _, e := range result.Engrams {
			blocks = append(blocks, engramBlock(g.out.Theme(), e, g.out.Width()))
		}
		return g.joinBlocks(blocks)
	})
}

// joinBlocks puts a blank line between blocks on a terminal. Elsewhere each is one line, and needs none.
func (g *engramsGroup) joinBlocks(blocks []string) string {
	if g.out.Width() == 0 {
		return strings.Join(blocks, "")
	}
	return strings.Join(blocks, "\n")
}

// engramBlock draws an engram: on a terminal with its statement wrapped below it, elsewhere on one line.
func engramBlock(theme *themes.Theme, e plur.Engram, width int) string {
	heading := fmt.Sprintf("%s  %s %.2f  %s", theme.Accent.Render(themes.Line(e.ID)), strengthBar(theme, e.Strength), e.Strength,
		theme.Muted.Render(themes.Line(strings.Join(engramFacts(e), " · "))))
	state := themes.Line(engramState(e))
	if width == 0 {
		if state != "" {
			heading += " · " + state
		}
		return heading + "  " + themes.Line(e.Statement) + "\n"
	}
	block := ansi.Truncate(heading, width, "…") + "\n" + indentWrapped(e.Statement, width)
	if state != "" {
		block += "  " + theme.Warning.Render("↳ "+state) + "\n"
	}
	return block
}

// indentWrapped wraps stored text under the heading that it belongs to.
func indentWrapped(text string, width int) string {
	return "  " + strings.ReplaceAll(ansi.Wrap(themes.Line(text), max(min(width, 100)-2, 10), ""), "\n", "\n  ") + "\n"
}

func strengthBar(theme *themes.Theme, strength float64) string {
	const cells = 10
	full, style := int(math.Round(strength*cells)), theme.Success
	if strength < 0.3 {
		style = theme.Warning
	}
	return style.Render(strings.Repeat("█", full)) + theme.Border.Render(strings.Repeat("░", cells-full))
}

func engramFacts(e plur.Engram) []string {
	facts := []string{e.Scope}
	if e.Pinned {
		facts = append(facts, "pinned")
	}
	if e.Visibility != "private" {
		facts = append(facts, e.Visibility)
	}
	if e.Origin != "" {
		facts = append(facts, "from "+e.Origin)
	}
	if len(e.Tags) > 0 {
		facts = append(facts, "#"+strings.Join(e.Tags, " #"))
	}
	return facts
}

// engramState says why an engram may be kept out of a context, or gives "".
func engramState(e plur.Engram) string {
	switch {
	case e.Status != "active":
		return e.Status
	case e.Expired:
		return "out of date"
	case len(e.SupersededBy) > 0:
		return "corrected by " + e.SupersededBy[len(e.SupersededBy)-1]
	}
	return ""
}
