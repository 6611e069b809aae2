package index

import (
	"bytes"
	"database/sql/driver"
	"errors"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
	"modernc.org/sqlite"
)

var errUnpack = errors.New("a text in the index is damaged")

var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithAllLitEntropyCompression(true),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)) // the options are valid
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(1<<30)) // SQLite's own limit on a text
		return d
	})
)

// The views call these functions, so every connection of a program that links this package has them.
func init() {
	register := func(name string, args int32, fn func([]driver.Value) (driver.Value, error)) {
		sqlite.MustRegisterFunction(name, &sqlite.FunctionImpl{
			NArgs: args, Deterministic: true, VolatileArgs: true,
			Scalar: func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) { return fn(args) },
		})
	}
	register("cairn_unpack", 1, func(args []driver.Value) (driver.Value, error) {
		switch value := args[0].(type) {
		case []byte:
			text, err := decompress(value)
			return string(text), err
		case string:
			return strings.Clone(value), nil // the argument is SQLite's memory
		default:
			return value, nil
		}
	})
	register("cairn_slice", 3, func(args []driver.Value) (driver.Value, error) {
		frame, _ := args[0].([]byte)
		start, _ := args[1].(int64)
		size, _ := args[2].(int64)
		text, err := recent.decompress(frame)
		if err != nil || start < 0 || size < 0 || size > int64(len(text))-start {
			return nil, errUnpack
		}
		return string(text[start : start+size]), nil
	})
}

// recent holds the last blocks that were read, since a query usually wants several messages of each.
var recent blockCache

type blockCache struct {
	mu     sync.Mutex
	blocks [8]struct{ frame, text []byte }
	oldest int
}

func (c *blockCache) decompress(frame []byte) ([]byte, error) {
	c.mu.Lock()
	blocks := c.blocks
	c.mu.Unlock()
	for _, b := range blocks {
		if bytes.Equal(b.frame, frame) {
			return b.text, nil
		}
	}
	text, err := decompress(frame)
	if err == nil && len(text) <= blockSize {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.blocks[c.oldest].frame, c.blocks[c.oldest].text = bytes.Clone(frame), text
		c.oldest = (c.oldest + 1) % len(c.blocks)
	}
	return text, err
}

// blockSize is the most text in a block, unless that is one message. A larger one is smaller on disk, and slower to read from.
const blockSize = 128 << 10

// noBlock is the block of a message that has no text.
const noBlock = -1

// block is a row of the blocks table.
type block struct {
	id    int64 // 0 until it is stored
	frame []byte
}

// packer gathers texts into blocks.
type packer struct {
	open *block
	text []byte
}

// add returns where texts will be, one after the other, once [packer.seal] has been called.
func (p *packer) add(texts ...string) (b *block, start int) {
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	if size == 0 {
		return &block{id: noBlock}, 0
	}
	if len(p.text)+size > blockSize {
		p.seal()
	}
	if p.open == nil {
		p.open = new(block)
	}
	start = len(p.text)
	for _, text := range texts {
		p.text = append(p.text, text...)
	}
	return p.open, start
}

func (p *packer) seal() {
	if p.open != nil {
		p.open.frame = compress(p.text)
	}
	if p.open, p.text = nil, p.text[:0]; cap(p.text) > 2*blockSize {
		p.text = nil
	}
}

// pack returns text as it is stored: a zstd frame, unless it is too short to gain by that.
func pack(text string) any {
	const shortest = 200
	if len(text) < shortest {
		return text
	}
	return compress([]byte(text))
}

func compress(data []byte) []byte {
	return encoder().EncodeAll(data, make([]byte, 0, min(len(data), 1<<20)/2+64))
}

func decompress(frame []byte) ([]byte, error) {
	text, err := decoder().DecodeAll(frame, nil)
	if err != nil {
		return nil, errUnpack
	}
	return text, nil
}

// packOrNull is [pack], with NULL for no text.
func packOrNull(text string) any {
	if text == "" {
		return nil
	}
	return pack(text)
}
