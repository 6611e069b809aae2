package cli

import (
	"cmp"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"cairn/store/record"
	"cairn/store/sessions"
)

func (c env) sessionsNew() *cobra.Command {
	var opts sessions.StartOptions
	cmd := &cobra.Command{
		Use:   "new [TITLE]",
		Short: "Start recording a conversation",
		Long: "Start recording a conversation, and print its id. Without a title it gets one after its first\n" +
			"exchange. If sessions.auto_prune is on, old sessions are pruned.",
		Example: `  id=$(cairn sessions new "build times" --source my-agent)`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Title = cmp.Or(args...)
			started, err := c.app.Recorder().Start(cmd.Context(), opts)
			if err != nil {
				return err
			}
			c.notePruned(started.Pruned)
			return c.out.Result(started, "%s", started.Session.ID)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Source, "source", "cli", "the `SOURCE` to list it under")
	flags.StringVar(&opts.Model, "model", "", "the `MODEL` that answers")
	flags.StringVar(&opts.SystemPrompt, "system-prompt", "", "the `TEXT` of the system prompt")
	flags.StringVar(&opts.Cwd, "cwd", "", "the folder `DIR` in which to resume it")
	return cmd
}

func (c env) notePruned(n int) {
	if n > 0 {
		c.out.Notef("Pruned %s, as sessions.auto_prune asks.", english.Plural(n, "old session", ""))
	}
}

func (c env) sessionsAppend() *cobra.Command {
	return &cobra.Command{
		Use:   "append ID",
		Short: "Add messages to a recorded conversation",
		Long: "Add the messages on standard input to a conversation that cairn started: all of them or, if\n" +
			"one is bad, none. Each is a JSON object with role and content, and optionally timestamp,\n" +
			"tool_calls, tool_call_id, tool_name, reasoning, model and usage.",
		Example: `  echo '{"role": "user", "content": "Hello"}' | cairn sessions append "$id"` + "\n" +
			`  cairn sessions append "$id" < messages.jsonl`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if c.out.Interactive() {
				c.out.Notef("Reading one JSON message a line; ctrl+d ends the input.")
			}
			messages, err := record.Read(c.out.Input(cmd.Context()))
			if err != nil {
				return err
			}
			added, err := c.app.Recorder().Append(cmd.Context(), args[0], messages...)
			if err != nil {
				return err
			}
			if added.Reopened {
				c.out.Notef("The session had ended, and is open again.")
			}
			return c.out.Result(added, "Added %s to %s, which now has %d.%s",
				english.Plural(added.Appended, "message", ""), added.Session.ID, added.Session.MessageCount,
				strings.TrimRight("\n\n"+added.Checkpoint, "\n"))
		},
	}
}

func (c env) sessionsEnd() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:     "end ID",
		Short:   "End a recorded conversation",
		Example: `  cairn sessions end "$id"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ended, err := c.app.Recorder().End(cmd.Context(), args[0], reason)
			if err != nil {
				return err
			}
			if ended.Already {
				return c.out.Result(ended, "%s had already ended, at %s.", ended.Session.ID, localMinute(ended.Session.EndedAt))
			}
			return c.out.Result(ended, "Ended %s, with %s.", ended.Session.ID, english.Plural(ended.Session.MessageCount, "message", ""))
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "cli_close", "the `REASON` to store, such as agent_close or new_session")
	return cmd
}

func (c env) sessionsRollover() *cobra.Command {
	return &cobra.Command{
		Use:   "rollover ID",
		Short: "Carry a recorded conversation on in a new session",
		Long: "End a session as compressed, open \"TITLE #2\" to carry on from it, and print the new id.\n" +
			"The two are listed, read and resumed as one conversation.",
		Example: `  id=$(cairn sessions rollover "$id")`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			next, err := c.app.Recorder().Rollover(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if next.Session.Title != "" {
				c.out.Notef("Continued as %q.", next.Session.Title)
			}
			return c.out.Result(next, "%s", next.Session.ID)
		},
	}
}

func (c env) sessionsRoute() *cobra.Command {
	var chat record.Chat
	cmd := &cobra.Command{
		Use:   "route --platform P --chat-type T --chat C",
		Short: "Find or start the recorded session of a chat",
		Long: "Print the id of a chat's session, starting one if need be. When session_reset makes a reset due,\n" +
			"the reply says so and still gives the old session, so that the agent can have a turn to save\n" +
			"memories. The next route ends that session and starts another.",
		Example: "  cairn sessions route --platform telegram --chat-type group --chat -1001 --user 42 --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			routed, err := c.app.Recorder().Route(cmd.Context(), chat)
			if err != nil {
				return err
			}
			c.notePruned(routed.Pruned)
			if routed.Reset {
				c.out.Notef("A reset is due (%s). Give the agent a turn to save memories, then route again.", routed.ResetReason)
			} else if routed.Previous != "" {
				c.out.Notef("The chat was reset (%s), which ended %s.", routed.ResetReason, routed.Previous)
			}
			return c.out.Result(routed, "%s", routed.Session.ID)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&chat.Platform, "platform", "", "the `PLATFORM`, such as telegram or discord")
	flags.StringVar(&chat.Type, "chat-type", "", "the `TYPE` of chat, such as dm, group or channel")
	flags.StringVar(&chat.ID, "chat", "", "the `ID` of the chat")
	flags.StringVar(&chat.Thread, "thread", "", "the `ID` of the thread, if there is one")
	flags.StringVar(&chat.User, "user", "", "the `ID` of the person who wrote")
	return cmd
}
