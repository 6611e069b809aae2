package index

import (
	"database/sql/driver"
	"errors"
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

// The views call cairn_unpack, so every connection of a program that links this package has it.
func init() {
	sqlite.MustRegisterDeterministicScalarFunction(
		"cairn_unpack",
		1,
		func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			frame, packed := args[0].([]byte)
			if !packed {
				return args[0], nil
			}
			return unpack(frame)
		},
	)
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
	return encoder().EncodeAll(data, make([]byte, 0, min(len(data), 1<<20)*2/3))
}

func unpack(frame []byte) (string, error) {
	text, err := decoder().DecodeAll(frame, nil)
	if err != nil {
		return "", errUnpack
	}
	return string(text), nil
}

// packOrNull is [pack], with NULL for no text.
func packOrNull(text string) any {
	if text == "" {
		return nil
	}
	return pack(text)
}
