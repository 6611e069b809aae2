package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"cairn/search/prompt"
	"cairn/store"
	"cairn/store/resume"
	"cairn/store/sessions"
	"cairn/ui"
	"cairn/ui/internal/term"
	"cairn/views"
	"cairn/views/pages/recap"
)

const (
	maxFuzzy       = 2000 // the most recent conversations, among which an unknown title is looked for
	maxSuggestions = 5    // and how many of them its error names
)

type resumeFlags struct {
	ref     string // the value of --resume or --continue
	exec    bool
	force   bool
	refresh bool
}

func (r *root) defineResumeFlags() {
	flags := r.cmd.Flags()
	flags.StringVarP(&r.resume.ref, "resume", "r", "", "recap conversation `[ID|TITLE]`, or pick one, and offer to continue")
	flags.StringVarP(&r.resume.ref, "continue", "c", "", "as --resume, for `[TITLE]` or else the latest one")
	flags.BoolVar(&r.resume.exec, "exec", false, "after the recap, start the agent without asking")
	flags.BoolVar(&r.resume.force, "force", false, "resume a conversation even if it is open in a running agent")
	flags.BoolVar(&r.resume.refresh, "refresh", false, "give a resumed conversation of Hermes today's memory")
	r.cmd.MarkFlagsMutuallyExclusive("resume", "continue")
}

func (r *root) resuming() bool {
	return r.cmd.Flags().Changed("resume") || r.cmd.Flags().Changed("continue")
}

// withOptionalTitle gives an empty value to a --continue or --resume that has none. pflag's own optional values
// must follow an equals sign, and would let a title such as "memory" be taken for a command.
func (r *root) withOptionalTitle(args []string) []string {
	args = append([]string{}, args...) // never nil, for which cobra reads os.Args
	empty := map[string]string{"-c": "--continue=", "--continue": "--continue=", "-r": "--resume=", "--resume": "--resume="}
	at := slices.IndexFunc(args, func(arg string) bool { return empty[arg] != "" })
	if at < 0 || slices.Contains(args[:at], "--") || at+1 < len(args) && !r.endsOptionalTitle(args[at], args[at+1]) {
		return args
	}
	if cmd, _, err := r.cmd.Find(args[:at]); err == nil && cmd == r.cmd {
		args[at] = empty[args[at]]
	}
	return args
}

// endsOptionalTitle reports whether next, which follows flag, is not its value. After --resume only one of cairn's own
// flags counts, since an id or a title may begin with a dash.
func (r *root) endsOptionalTitle(flag, next string) bool {
	if flag == "-c" || flag == "--continue" || next == "--" || next == "--help" || next == "-h" {
		return strings.HasPrefix(next, "-")
	}
	name, _, _ := strings.Cut(next, "=")
	known := false
	r.cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		known = known || name == "--"+f.Name || f.Shorthand != "" && name == "-"+f.Shorthand
	})
	return known
}

func (r *root) inline() recap.Terminal {
	return recap.Terminal{In: r.out.In, Out: r.out.Out, Theme: r.out.Theme()}
}

// recap prints the recap that the flags and any further words ask for, and takes the next step.
func (r *root) recap(ctx context.Context, words []string) error {
	if r.resume.exec && r.out.JSON {
		return store.Errorf(store.BadArguments, "--exec gives the output to the agent, so it cannot be JSON").
			Hintf("leave out --exec, and run the command that the JSON holds")
	}
	session, err := r.conversation(ctx, strings.TrimSpace(r.resume.ref+" "+strings.Join(words, " ")))
	if err != nil {
		return err
	}
	r.app = r.app.Of(session.Origin) // the rest is about the conversation's own home
	r.out.Commands = r.app.Commands
	named := session
	if session, err = r.app.Sessions().Current(ctx, named.ID); err != nil {
		return err
	}
	if session.ID != named.ID {
		r.out.Warn(fmt.Sprintf("%q went on with /new, so the agent resumes %q; `cairn sessions show %s` prints the earlier part",
			named.Name(), session.Name(), named.ShortID))
	}
	agent := r.app.Resumer()
	if r.resume.refresh && r.app.Sessions().Indexed() {
		r.resume.refresh = false
		r.out.Warn("--refresh is not needed: " + r.app.Home().Agent.Name() + " sends a resumed conversation the memory files that have changed")
	}
	if r.resume.refresh {
		if _, err := agent.Args(session); err != nil { // no agent would build the new prompt
			return err
		}
		if err := r.app.Sessions().Refresh(ctx, session.ID); err != nil {
			return err
		}
	}
	offerRefresh, err := r.printRecap(ctx, agent, session)
	if err != nil || !r.resume.exec && !r.out.Interactive() {
		return err
	}
	return r.nextStep(ctx, agent, session, offerRefresh)
}

// conversation finds the session to resume. On a terminal, a missing or unclear ref is settled by the picker.
func (r *root) conversation(ctx context.Context, ref string) (sessions.Session, error) {
	db := r.app.AllSessions()
	switch {
	case ref == "" && r.cmd.Flags().Changed("continue"):
		latest, warnings, err := db.Latest(ctx)
		r.out.Warn(warnings...)
		if dir := r.app.ProjectFilter(); err == nil && dir != "" && !db.Merged() && db[0].DB.Indexed() && !latest.HeldIn(dir) {
			return latest, store.Errorf(store.NotFound, "no conversation in or below %s can be continued", dir).
				Hintf("leave out --project for the latest anywhere")
		}
		return latest, err
	case ref == "" && r.out.Interactive():
		return r.pick(ctx, "")
	case ref == "":
		return sessions.Session{}, store.Errorf(store.BadArguments, "--resume needs an id or a title when there is no terminal to pick one on").
			Hintf("name one from `cairn sessions list`, or use --continue for the latest")
	}
	session, warnings, err := db.Resolve(ctx, ref)
	r.out.Warn(warnings...)
	if several, ok := errors.AsType[*sessions.AmbiguousError](err); ok && r.out.Interactive() {
		if strings.HasPrefix(several.Candidates[0].ID, ref) { // the search box does not look at ids
			r.out.Warn(err.Error())
			ref = ""
		}
		return r.pick(ctx, ref)
	}
	if !store.Is(err, store.NotFound) {
		return session, err
	}
	all, listErr := db.List(ctx, sessions.Filter{Order: sessions.ByActivity, Limit: maxFuzzy})
	nearest := recap.Nearest(ref, all.Sessions)
	if listErr != nil || !r.out.Interactive() || len(all.Sessions) == 0 {
		return session, cmp.Or(listErr, r.orElsewhere(suggest(store.Explain(err), nearest)))
	}
	// A mistyped title finds nothing, so the search begins from the title that it is nearest to.
	found, _ := db.Search(ctx, sessions.Query{Text: ref, Typing: true, Sort: sessions.Newest, Limit: 1}) // the picker reports errors
	if len(found.Hits) == 0 && len(nearest) > 0 {
		ref = cmp.Or(nearest[0].Title, ref)
	}
	return r.pick(ctx, ref)
}

// pick opens the Sessions tab on a search, and returns the conversation that the user chooses there.
func (r *root) pick(ctx context.Context, search string) (sessions.Session, error) {
	if dir := r.app.ProjectFilter(); dir != "" {
		search = "project:" + sessions.FilterValue(dir) + " " + search
	}
	picker := &ui.Picker{Search: search}
	if err := r.runInterface(ctx, ui.Options{Start: views.Goto{Tab: views.Sessions}, Picker: picker}); err != nil || picker.SessionID == "" {
		return sessions.Session{}, cmp.Or[error](err, exitStatus(statusFailed))
	}
	r.app = r.app.For(picker.Home)
	return r.app.Sessions().Resolve(ctx, picker.SessionID)
}

func suggest(err *store.Error, nearest []sessions.Session) error {
	if len(nearest) == 0 {
		return err
	}
	var names []string
	for _, s := range nearest[:min(len(nearest), maxSuggestions)] {
		names = append(names, s.Mention())
	}
	return err.Hintf("did you mean %s?", strings.Join(names, " or "))
}

// printRecap also reports whether the session holds stale memory, and can be refreshed.
func (r *root) printRecap(ctx context.Context, agent resume.Program, session sessions.Session) (offerRefresh bool, err error) {
	summary, err := r.app.Sessions().Recap(ctx, session.ID)
	if err != nil {
		return false, err
	}
	drift, err := prompt.MemoryDrift(ctx, r.app.Memory(), r.app.Sessions(), session.ID)
	if err != nil {
		return false, err
	}
	stale := drift.Warning()
	if drift.Stale > 0 {
		switch offerRefresh = r.app.Sessions().CanRefresh(ctx, session.ID) == nil; {
		case !offerRefresh, r.resume.exec:
			stale += "; " + sessions.RefreshInAgent
		case !r.out.Interactive():
			stale += "; add --refresh to give it today's memory"
		}
	}
	folder, noFolder := agent.Dir(summary.Session)
	result := struct {
		sessions.Recap
		Agent     string       `json:"agent"`
		Home      string       `json:"home"`
		Command   []string     `json:"command"`
		Drift     prompt.Drift `json:"memory_drift"`
		Folder    string       `json:"folder"` // where the agent will start
		Refreshed bool         `json:"refreshed"`
	}{Recap: summary, Agent: r.app.Home().Agent.ID(), Home: r.app.Home().Dir, Drift: drift, Folder: folder, Refreshed: r.resume.refresh}
	open := summary.Session.Open.Warning()
	if r.out.JSON && drift.Changed > 0 { // a user reads it under the recap
		r.out.Warn(stale)
	}
	if r.out.JSON && open != "" {
		r.out.Warn(open)
	}
	if result.Command, err = agent.Args(session); err != nil {
		result.Command = []string{}
	}
	obstacle := cmp.Or(err, noFolder)
	if obstacle != nil && (r.out.JSON || !r.resume.exec && !r.out.Interactive() && r.app.Sessions().Indexed()) {
		e := store.Explain(obstacle) // on a terminal, a user hears of it on trying to continue
		r.out.Warn(e.Message + "; " + e.Hint)
	}
	width := 0
	if term.Capable(r.out.Out) {
		width = r.out.Width()
	}
	return offerRefresh, r.out.Styled(result, func() string {
		theme := r.out.Theme()
		text := recap.Render(theme, summary, width, time.Now())
		if noFolder == nil {
			text += recap.Folder(theme, summary, folder, width)
		}
		if result.Refreshed {
			text += recap.Note(theme, "It will continue with today's memory", width)
		}
		return text + recap.Caution(theme, stale, width) + recap.Caution(theme, open, width)
	})
}

// nextStep asks what to do, unless --exec has said it, and does it.
func (r *root) nextStep(ctx context.Context, agent resume.Program, session sessions.Session, offerRefresh bool) error {
	// The agent handles interrupts itself, so it must outlive ctx.
	cmd, cannotResume := agent.Command(context.WithoutCancel(ctx), session)
	if !r.resume.exec {
		step, err := r.inline().Next(ctx, agent.Name(), offerRefresh, cannotResume)
		switch {
		case err != nil || step == recap.Quit:
			return err
		case step == recap.Transcript:
			return r.openInterface(ctx, views.Goto{Tab: views.Sessions, Ref: session.ID})
		case step == recap.Refresh:
			cannotResume = r.app.Sessions().Refresh(ctx, session.ID)
		}
	}
	if cannotResume == nil {
		cannotResume = r.confirmIfOpen(ctx, session)
	}
	// The store is closed first, so that the agent has it to itself.
	if err := cmp.Or(cannotResume, ctx.Err(), r.app.Close()); err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = r.out.In, r.out.Out, r.out.Err
	status, err := resume.Run(cmd)
	if err != nil {
		return err
	}
	return exitStatus(status)
}

// confirmIfOpen returns nil if the session may be handed to an agent. It looks again, since the recap
// may have been on the screen for a long time. With nobody to ask, only a session known to be open is refused.
func (r *root) confirmIfOpen(ctx context.Context, session sessions.Session) error {
	open, err := r.app.Sessions().OpenState(ctx, session.ID)
	switch {
	case err != nil || r.resume.force || open.Warning() == "":
		return err
	case r.out.Interactive():
		yes, err := r.inline().Confirm(ctx, "Resume it here too?", open.Warning()+".", "resume anyway")
		if !yes {
			return cmp.Or[error](err, exitStatus(statusFailed))
		}
	case open == sessions.OpenYes:
		return store.Errorf(store.InUse, "%q is open in a running agent", session.Name()).
			Hintf("continue it there, or add --force to start a second agent on it")
	}
	return nil
}
