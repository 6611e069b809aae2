package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cairn/search/prompt"
	"cairn/store"
	"cairn/store/resume"
	"cairn/store/sessions"
	"cairn/ui/internal/term"
	"cairn/views"
	"cairn/views/pages/recap"
)

const (
	maxFuzzy       = 2000 // the most recent conversations, among which an unknown title is looked for
	maxSuggestions = 5    // and how many of them its error names
)

type resumeFlags struct {
	ref   string // the value of --resume or --continue
	exec  bool
	force bool
}

func (r *root) defineResumeFlags() {
	flags := r.cmd.Flags()
	flags.StringVarP(&r.resume.ref, "resume", "r", "", "recap conversation `ID|TITLE`, and offer to continue")
	flags.StringVarP(&r.resume.ref, "continue", "c", "", "as --resume, for `[TITLE]` or else the latest one")
	flags.BoolVar(&r.resume.exec, "exec", false, "after the recap, start the agent without asking")
	flags.BoolVar(&r.resume.force, "force", false, "resume a conversation even if it is open in a running agent")
	r.cmd.MarkFlagsMutuallyExclusive("resume", "continue")
}

func (r *root) resuming() bool {
	return r.cmd.Flags().Changed("resume") || r.cmd.Flags().Changed("continue")
}

// withOptionalTitle gives an empty value to a --continue that has none. pflag's own optional values
// must follow an equals sign, and would let a title such as "memory" be taken for a command.
func (r *root) withOptionalTitle(args []string) []string {
	args = append([]string{}, args...) // never nil, for which cobra reads os.Args
	at := slices.IndexFunc(args, func(arg string) bool { return arg == "-c" || arg == "--continue" })
	if at < 0 || slices.Contains(args[:at], "--") || at+1 < len(args) && !strings.HasPrefix(args[at+1], "-") {
		return args
	}
	if cmd, _, err := r.cmd.Find(args[:at]); err == nil && cmd == r.cmd {
		args[at] = "--continue="
	}
	return args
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
	named := session
	if session, err = r.app.Sessions().Current(ctx, named.ID); err != nil {
		return err
	}
	if session.ID != named.ID {
		r.out.Warn(fmt.Sprintf("%q went on with /new, so the agent resumes %q; `cairn sessions show %s` prints the earlier part",
			named.Name(), session.Name(), named.ShortID))
	}
	agent := r.app.Resumer()
	if err := r.printRecap(ctx, agent, session); err != nil {
		return err
	}
	if !r.resume.exec && !r.out.Interactive() {
		return nil
	}
	return r.nextStep(ctx, agent, session)
}

// conversation finds the session to resume. On a terminal, an unclear ref is settled by a picker.
func (r *root) conversation(ctx context.Context, ref string) (sessions.Session, error) {
	db := r.app.Sessions()
	if ref == "" && r.cmd.Flags().Changed("continue") {
		return db.Latest(ctx)
	}
	session, err := db.Resolve(ctx, ref)
	if several, ok := errors.AsType[*sessions.AmbiguousError](err); ok && r.out.Interactive() {
		return r.pick(ctx, fmt.Sprintf("Several conversations fit %q", ref), "", several.Candidates)
	}
	if !store.Is(err, store.NotFound) {
		return session, err
	}
	all, listErr := db.List(ctx, sessions.Filter{Order: sessions.ByActivity, Limit: maxFuzzy})
	switch {
	case listErr != nil:
		return session, listErr
	case r.out.Interactive() && len(all.Sessions) > 0:
		return r.pick(ctx, fmt.Sprintf("No conversation is called %q", ref), ref, all.Sessions)
	default:
		return session, suggest(store.Explain(err), recap.Nearest(ref, all.Sessions))
	}
}

func (r *root) pick(ctx context.Context, title, query string, among []sessions.Session) (sessions.Session, error) {
	id, err := r.inline().Pick(ctx, title, query, among, time.Now())
	if id == "" {
		return sessions.Session{}, cmp.Or[error](err, exitStatus(statusFailed))
	}
	return r.app.Sessions().Resolve(ctx, id)
}

func suggest(err *store.Error, nearest []sessions.Session) error {
	if len(nearest) == 0 {
		return err
	}
	var names []string
	for _, s := range nearest[:min(len(nearest), maxSuggestions)] {
		names = append(names, fmt.Sprintf("%q (%s)", s.Name(), s.ShortID))
	}
	return err.Hintf("did you mean %s?", strings.Join(names, " or "))
}

func (r *root) printRecap(ctx context.Context, agent resume.Program, session sessions.Session) error {
	summary, err := r.app.Sessions().Recap(ctx, session.ID)
	if err != nil {
		return err
	}
	drift, err := prompt.MemoryDrift(ctx, r.app.Memory(), r.app.Sessions(), session.ID)
	if err != nil {
		return err
	}
	result := struct {
		sessions.Recap
		Command []string     `json:"command"`
		Drift   prompt.Drift `json:"memory_drift"`
	}{Recap: summary, Drift: drift}
	open := summary.Session.Open.Warning()
	if r.out.JSON && drift.Changed > 0 { // a user reads it under the recap
		r.out.Warn(drift.Warning())
	}
	if r.out.JSON && open != "" {
		r.out.Warn(open)
	}
	if result.Command, err = agent.Args(session); err != nil {
		result.Command = []string{}
		if r.out.JSON { // a user hears of it on trying to continue
			r.out.Warn(err.Error())
		}
	}
	width := 0
	if term.Capable(r.out.Out) {
		width = r.out.Width()
	}
	return r.out.Styled(result, func() string {
		theme := r.out.Theme()
		return recap.Render(theme, summary, width, time.Now()) + recap.Folder(theme, summary, width) +
			recap.Caution(theme, drift.Warning(), width) + recap.Caution(theme, open, width)
	})
}

// nextStep asks what to do, unless --exec has said it, and does it.
func (r *root) nextStep(ctx context.Context, agent resume.Program, session sessions.Session) error {
	// The agent handles interrupts itself, so it must outlive ctx.
	cmd, cannotResume := agent.Command(context.WithoutCancel(ctx), session)
	if !r.resume.exec {
		step, err := r.inline().Next(ctx, agent.Name(), cannotResume)
		switch {
		case err != nil || step == recap.Quit:
			return err
		case step == recap.Transcript:
			return r.openInterface(ctx, views.Goto{Tab: views.Sessions, Ref: session.ID})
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
	case err != nil || r.resume.force || open == sessions.OpenNo:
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
