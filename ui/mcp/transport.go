package mcp

import (
	"context"
	"io"
	"maps"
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
