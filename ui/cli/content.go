package cli

import (
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/ui/internal/output"
	"cairn/ui/internal/rescue"
	"cairn/views/external"
)

// maxContent is more than any file may hold that is written from a [contentSource].
const maxContent = 4 << 20

// contentSource is how a script gives a command a file's content, in place of an editor.
type contentSource struct{ text, file string }

func (c *contentSource) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.text, "content", "", "take the content from `TEXT`")
	cmd.Flags().StringVar(&c.file, "file", "", "take the content from `FILE`, or from standard input if that is -")
	cmd.MarkFlagsMutuallyExclusive("content", "file")
}

// read returns the content of the flags, or else what is piped in.
func (c *contentSource) read(cmd *cobra.Command, out *output.Printer) (content []byte, given bool, err error) {
	switch {
	case cmd.Flags().Changed("content"):
		return []byte(c.text), true, nil
	case c.file != "" && c.file != "-":
		content, err = store.ReadFile(c.file)
		return content, true, err
	case c.file == "" && isDevice(out.In):
		return nil, false, nil
	}
	content, err = readAtMost(out.Input(cmd.Context()), maxContent, "standard input")
	return content, c.file == "-" || len(content) > 0 || err != nil, err
}

// readAtMost reads all of in, which messages call what. It stops with TooLong past limit bytes.
func readAtMost(in io.Reader, limit uint32, what string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(in, int64(limit)+1))
	if len(data) > int(limit) {
		return nil, store.Errorf(store.TooLong, "%s is larger than %s", what, humanize.IBytes(uint64(limit))).
			Hintf("nothing was changed; check that it is the right input")
	}
	return data, err
}

func isDevice(in io.Reader) bool {
	file, ok := in.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// editCopy lets the user edit a copy of text, and hands the result to save. If anything fails
// after they have changed the copy, it is kept.
func editCopy[T any](out *output.Printer, name, text string, save func(string) (T, error)) (saved T, err error) {
	draft, err := external.NewCopy(name, text)
	if err != nil {
		return saved, err
	}
	edited, err := draft.Result(runEditor(out, draft))
	stillOpen := draft.StillOpen(edited)
	if err == nil {
		err = rescue.Do(func() (err error) {
			saved, err = save(edited)
			return err
		})
	}
	if left, _ := store.ReadText(draft.Path); err != nil && left.Text != text {
		failure := store.Explain(err)
		return saved, failure.Hintf("your draft is kept in %s; %s", draft.Path, failure.Hint)
	}
	if stillOpen != nil {
		out.Warn(stillOpen.Message + "; " + stillOpen.Hint)
	} else {
		draft.Remove()
	}
	return saved, err
}

func runEditor(out *output.Printer, draft external.Copy) error {
	cmd, err := draft.Editor()
	if err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = out.In, out.Out, out.Err
	if out.JSON {
		cmd.Stdout = out.Err
	}
	return cmd.Run()
}
