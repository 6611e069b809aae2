package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// transport is the SDK's, except that calls which arrived before the input ended are still answered.
// The SDK alone cancels them, which would lose the last write of a client that leaves promptly.
type transport struct {
	in  io.Reader
	out io.Writer
}

func (t transport) Connect(ctx context.Context) (mcp.Connection, error) {
	stream := newLineFilter(t.in, t.out)
	conn, err := (&mcp.IOTransport{Reader: stream, Writer: stream}).Connect(ctx)
	return &drainingConn{Connection: conn, open: map[jsonrpc.ID]chan struct{}{}, closed: make(chan struct{})}, err
}

type drainingConn struct {
	mcp.Connection

	mu     sync.Mutex
	open   map[jsonrpc.ID]chan struct{} // each is closed when its call has been answered
	closed chan struct{}
	once   sync.Once
}

func (d *drainingConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := d.Connection.Read(ctx)
	if err != nil {
		d.drain()
		return nil, err
	}
	// A subscription is answered only when it ends.
	if call, ok := message.(*jsonrpc.Request); ok && call.IsCall() && call.Method != "subscriptions/listen" {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.open[call.ID] == nil {
			d.open[call.ID] = make(chan struct{})
		}
	}
	return message, nil
}

func (d *drainingConn) Write(ctx context.Context, message jsonrpc.Message) error {
	err := d.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		d.mu.Lock()
		defer d.mu.Unlock()
		if answered := d.open[response.ID]; answered != nil {
			close(answered)
			delete(d.open, response.ID)
		}
	}
	return err
}

func (d *drainingConn) Close() error {
	d.once.Do(func() { close(d.closed) })
	return d.Connection.Close()
}

func (d *drainingConn) drain() {
	const timeout = time.Minute // longer than any wait for a lock
	d.mu.Lock()
	open := maps.Clone(d.open)
	d.mu.Unlock()
	late := time.After(timeout)
	for _, answered := range open {
		select {
		case <-answered:
		case <-d.closed:
			return
		case <-late:
			return
		}
	}
}

const maxLine = mcp.DefaultMaxLineLength

// lineFilter sits between the client and the SDK. It answers oversized and malformed lines itself, since the SDK would close
// the connection.
type lineFilter struct {
	in     *bufio.Reader
	unread []byte // the rest of the last good line

	mu  sync.Mutex // keeps its answers out of the middle of the SDK's
	out io.Writer
}

func newLineFilter(in io.Reader, out io.Writer) *lineFilter {
	return &lineFilter{in: bufio.NewReader(in), out: out}
}

func (l *lineFilter) Read(p []byte) (int, error) {
	for len(l.unread) == 0 {
		line, tail, err := l.next()
		if err != nil && len(line) == 0 {
			return 0, err
		}
		var rejection object
		switch line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); {
		case tail != nil:
			rejection = errorReply(idAtEnds(line, tail), jsonrpc.CodeInvalidRequest,
				fmt.Sprintf("the message is over %d MiB; send the content in smaller calls", maxLine>>20))
		case len(line) == 0:
			continue
		default:
			rejection = checkLine(line)
		}
		if rejection == nil {
			l.unread = slices.Concat(line, []byte("\n"))
		} else if _, err := fmt.Fprintln(l, encode(rejection)); err != nil {
			return 0, err
		}
	}
	n := copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

// next reads one line. Of one that is too long, it keeps only the start, and the last bytes as tail.
func (l *lineFilter) next() (line, tail []byte, err error) {
	const margin = 1024
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = l.in.ReadSlice('\n')
		if tail == nil && len(line)+len(part) < maxLine-margin { // the SDK counts white space around a message too
			line = append(line, part...)
			continue
		}
		if tail == nil {
			tail = line
		}
		tail = slices.Concat(tail[max(len(tail)-margin, 0):], part)
	}
	return line, tail, err
}

func (l *lineFilter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out.Write(p)
}

// Close leaves both streams open, for they are the caller's.
func (*lineFilter) Close() error { return nil }

// checkLine returns the answer to a line that is not a message or a batch of them, and else nil.
func checkLine(line []byte) object {
	if !json.Valid(line) {
		return errorReply(nil, jsonrpc.CodeParseError, "the line is not JSON; send one JSON-RPC message a line")
	}
	if err := checkMessages(line); err != nil {
		return errorReply(idOf(line), jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC 2.0 message: "+truncate(err.Error(), 200))
	}
	return nil
}

func errorReply(id any, code int, message string) object {
	return object{"jsonrpc": "2.0", "id": id, "error": object{"code": code, "message": message}}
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

// idAtEnds is [idOf] for a request whose middle is gone. Clients put the id before the parameters, or after them.
func idAtEnds(head, tail []byte) any {
	if before, _, ok := bytes.Cut(head, []byte(`"params"`)); ok {
		if id := idOf(slices.Concat(before, []byte(`"params":0}`))); id != nil {
			return id
		}
	}
	if at := bytes.LastIndex(tail, []byte(`"id"`)); at >= 0 {
		return idOf(slices.Concat([]byte("{"), tail[at:]))
	}
	return nil
}
