package sessions

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"cairn/store/files"
	"cairn/store/sys/lazy"
)

// logLineHead matches the time, level and session id with which Hermes begins a line of its logs.
var logLineHead = lazy.Regexp(`^\S+ \S+ [A-Z]+ \[(\S+)\]`)

// blankAgentLogs overwrites with spaces what Hermes logged during the sessions, which quotes their prompts.
func (db *DB) blankAgentLogs(ids []string) error {
	entries, err := os.ReadDir(db.home.Path("logs"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	erased := idSet(ids)
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.Contains(entry.Name(), ".log") { // rotated ones end in a number
			err = errors.Join(err, blankLog(db.home.Path("logs", entry.Name()), erased))
		}
	}
	return err
}

// blankLog works in place and keeps the length of every line, since the agent may be appending to the file.
func blankLog(path string, erased map[string]bool) (err error) {
	f, err := files.Open(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	lines := bufio.NewReader(f)
	for offset := 0; ; {
		line, readErr := lines.ReadBytes('\n')
		if head := logLineHead().FindSubmatch(line); head != nil && erased[string(head[1])] {
			blank := bytes.Repeat([]byte(" "), len(bytes.TrimRight(line[len(head[0]):], "\r\n")))
			if _, err := f.WriteAt(blank, int64(offset+len(head[0]))); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
		offset += len(line)
	}
}
