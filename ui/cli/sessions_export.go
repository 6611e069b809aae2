package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/sessions/transfer"
)

func (c env) sessionsExport() *cobra.Command {
	var o transfer.ExportOptions
	format := string(transfer.JSONL)
	cmd := &cobra.Command{
		Use:   "export FILE|-",
		Short: "Write conversations to a file, as a backup or for reading",
		Long: "Write conversations to FILE, or with - to standard output. JSONL holds every row, in Hermes's\n" +
			"shape; Markdown, the default for a FILE that ends in .md, holds each turn once. A FILE that\n" +
			"ends in .gz is compressed. Secrets are masked unless you add --keep-secrets.",
		Example: "  cairn sessions export backup.jsonl.gz --keep-secrets\n  cairn sessions export notes.md --session 'my project'",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := args[0]
			if cmd.Flags().Changed("format") {
				o.Format = transfer.Format(format)
			}
			if o.Session == "" && cmd.Flags().Changed("session") {
				return store.Errorf(store.BadArguments, "--session is empty").Hintf("name a conversation, or leave the flag out to export all")
			}
			if path != "-" || c.out.Width() == 0 {
				o.Progress = c.out.Progress("Exporting")
			}
			if path == "-" {
				done, err := transfer.Export(cmd.Context(), c.app.Sessions(), c.out.Out, o)
				if err == nil && done.Masked > 0 {
					c.out.Notef("%s", strings.TrimSpace(maskedNote(done.Masked)))
				}
				return err
			}
			done, err := transfer.ExportFile(cmd.Context(), c.app.Sessions(), path, o)
			if store.Is(err, store.Conflict) && fileExists(path) {
				if err := c.out.Confirm(cmd.Context(), path+" already exists. Replace it?"); err != nil {
					return err
				}
				o.Replace = true
				done, err = transfer.ExportFile(cmd.Context(), c.app.Sessions(), path, o)
			}
			if err != nil {
				return err
			}
			return c.out.Result(done, "Exported %s to %s.%s", sessionsAndMessages(done.Sessions, done.Messages), path, maskedNote(done.Masked))
		},
	}
	flags := cmd.Flags()
	choiceFlag(cmd, &format, "format", "the form of the export", string(transfer.JSONL), string(transfer.Markdown))
	flags.StringVar(&o.Session, "session", "", "only the conversation with this `ID` or title, with all its segments")
	flags.BoolVar(&o.KeepSecrets, "keep-secrets", false, "make an exact copy of Hermes's store, with keys, tokens and passwords")
	flags.Bool("redact", false, "replace keys, tokens and passwords by [REDACTED], as is done by default")
	cmd.MarkFlagsMutuallyExclusive("keep-secrets", "redact")
	return cmd
}

// maskedNote is the sentence that follows the summary of an export in which n secrets were masked.
func maskedNote(n int) string {
	if n == 0 {
		return ""
	}
	return " Masked " + english.Plural(n, "secret", "") + "; --keep-secrets makes an exact copy."
}

func (c env) sessionsImport() *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE|-",
		Short: "Add the conversations of a JSONL export",
		Long: "Add the conversations of a JSONL export made by cairn or by Hermes, gzipped or not, or of an\n" +
			"older Hermes's session_ID.json. Sessions that are already here are left alone,\nso importing twice is harmless.",
		Example: "  cairn sessions import backup.jsonl\n  cat backup.jsonl.gz | cairn sessions import -",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx := cmd.Context()
			report := c.out.Progress("Importing")
			var done transfer.Imported
			if args[0] == "-" {
				done, err = transfer.Import(ctx, c.app.Sessions(), c.out.Input(ctx), report)
			} else {
				done, err = transfer.ImportFile(ctx, c.app.Sessions(), args[0], report)
			}
			if err != nil {
				return err
			}
			summary := "Imported " + sessionsAndMessages(done.Sessions, done.Messages)
			if done.Skipped > 0 {
				summary += fmt.Sprintf("; %d already here", done.Skipped)
			}
			if err := c.out.Result(done, "%s.", summary); err != nil {
				return err
			}
			return done.Err()
		},
	}
}

func fileExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func sessionsAndMessages(sessions, messages int) string {
	return english.Plural(sessions, "session", "") + " with " + english.Plural(messages, "message", "")
}
