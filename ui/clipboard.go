package ui

import (
	"io"
	"os"

	"github.com/atotto/clipboard"
	"github.com/aymanbagabas/go-osc52/v2"
)

// copyText uses the desktop's clipboard, or else asks the terminal, which also works over SSH.
func copyText(terminal io.Writer, text string) error {
	if os.Getenv("SSH_TTY") == "" && clipboard.WriteAll(text) == nil {
		return nil
	}
	_, err := osc52.New(text).WriteTo(terminal)
	return err
}
