package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// lines is the stream between a client and the SDK. It answers each line that is not a JSON-RPC
// message itself, since the SDK would end the connection at it.
type lines struct {
	in     *bufio.Scanner
	unread []byte // the rest of the last good line

	mu  sync.Mutex // keeps its answers out of the middle of the SDK's
	out io.Writer
}

func newLines(in io.Reader, out io.Writer) *lines {
	scanner := bufio.NewScanner(in)
	scanner.Buffer(nil, mcp.DefaultMaxLineLength)
	return &lines{in: scanner, out: out}
}

func (l *lines) Read(p []byte) (int, error) {
	for len(l.unread) == 0 {
		if !l.in.Scan() {
			return 0, l.end()
		}
		line := bytes.TrimSpace(bytes.TrimPrefix(l.in.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		if refusal := refuse(line); refusal == nil {
			l.unread = append(bytes.Clone(line), '\n')
		} else if _, err := fmt.Fprintln(l, encode(refusal)); err != nil {
			return 0, err
		}
	}
	n := copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

func (l *lines) end() error {
	switch err := l.in.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("a message is over the maximum line length of %d MiB", mcp.DefaultMaxLineLength>>20)
	case err != nil:
		return err
	}
	return io.EOF
}

func (l *lines) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out.Write(p)
}

// Close leaves both streams open, for they are the caller's.
func (*lines) Close() error { return nil }

// refuse returns the answer to a line that is not a message or a batch of them, and else nil.
func refuse(line []byte) object {
	answer := func(id any, code int, message string) object {
		return object{"jsonrpc": "2.0", "id": id, "error": object{"code": code, "message": message}}
	}
	if !json.Valid(line) {
		return answer(nil, jsonrpc.CodeParseError, "the line is not JSON; send one JSON-RPC message a line")
	}
	if err := checkMessages(line); err != nil {
		return answer(idOf(line), jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC 2.0 message: "+clip(err.Error(), 200))
	}
	return nil
}

func checkMessages(line []byte) error {
	batch := []json.RawMessage{line}
	if line[0] == '[' {
		if batch = nil; json.Unmarshal(line, &batch) != nil || len(batch) == 0 {
			return errors.New("the batch is empty")
		}
	}
	seen := map[jsonrpc.ID]bool{}
	for _, raw := range batch {
		message, err := jsonrpc.DecodeMessage(raw)
		if err != nil {
			return err
		}
		if request, ok := message.(*jsonrpc.Request); ok {
			if seen[request.ID] {
				return errors.New("the requests of a batch need different ids")
			}
			seen[request.ID] = true
		}
	}
	return nil
}

// idOf returns the id of a malformed request if it has one, so that its sender stops waiting.
func idOf(line []byte) any {
	var request struct{ ID any }
	_ = json.Unmarshal(line, &request) // what is not an object has none
	id, _ := jsonrpc.MakeID(request.ID)
	return id.Raw()
}
