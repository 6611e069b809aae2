package plur

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"cairn/store/files"
)

// An event is a line of PLUR's history.
type event struct {
	Event     string         `json:"event"`
	EngramID  string         `json:"engram_id"`
	Timestamp string         `json:"timestamp"` // set when it is written
	Data      map[string]any `json:"data"`
}

func (s *Store) historyPath(t time.Time) string {
	return s.path("history", t.UTC().Format("2006-01")+".jsonl")
}

func (s *Store) appendHistory(events []event) error {
	if len(events) == 0 {
		return nil
	}
	now := s.now()
	path := s.historyPath(now)
	if err := files.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := files.Open(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	var lines bytes.Buffer
	if endsMidLine(file) {
		lines.WriteByte('\n')
	}
	for _, e := range events {
		e.Timestamp = instant(now)
		err = errors.Join(err, json.NewEncoder(&lines).Encode(e))
	}
	if err == nil {
		_, err = file.Write(lines.Bytes())
	}
	return errors.Join(err, file.Close())
}

func endsMidLine(file *os.File) bool {
	info, err := file.Stat()
	if err != nil {
		return false
	}
	var last [1]byte
	_, err = file.ReadAt(last[:], info.Size()-1)
	return err == nil && last[0] != '\n'
}

// nextID returns the first id of the day of t that is above every one in doc and in the history,
// which remembers the engrams that PLUR has compacted away. The lock on doc must be held.
func (s *Store) nextID(doc *document, t time.Time) (string, error) {
	history, err := files.Read(s.historyPath(t))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	ids := bytes.NewBuffer(history)
	for _, r := range doc.records {
		id := r.id
		if r.node != nil {
			id = textAt(r.node, "id")
		}
		ids.WriteString("\n" + id)
	}
	// Older ids have no dash between the month and the day.
	ofDay := regexp.MustCompile("ENG-" + t.UTC().Format("2006-01-?02") + `-(\d{1,15})`)
	var highest int64
	for _, match := range ofDay.FindAllSubmatch(ids.Bytes(), -1) {
		n, _ := strconv.ParseInt(string(match[1]), 10, 64) // 15 digits always fit
		highest = max(highest, n)
	}
	return fmt.Sprintf("ENG-%s-%03d", day(t), highest+1), nil
}
