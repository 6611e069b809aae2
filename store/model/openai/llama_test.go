package openai_test

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cairn/store/model/openai"
)

func TestRealLlamaEmbedsTextLongerThanItsContext(t *testing.T) {
	client := startLlama(t)
	got, err := client.Embed(t.Context(), "tiny", []string{"red fox", strings.Repeat("a long story ", 200), "blue whale", "red fox"})
	if err != nil {
		t.Fatal(err)
	}
	cosine := func(a, b int) (sum float64) {
		for i, x := range got[a] {
			sum += float64(x * got[b][i])
		}
		return sum
	}
	if math.Abs(cosine(1, 1)-1) > 1e-4 || cosine(0, 3) < 0.999 || cosine(0, 2) > 0.99 {
		t.Errorf("cosines: long with itself %v, equal texts %v, different texts %v", cosine(1, 1), cosine(0, 3), cosine(0, 2))
	}
}

func startLlama(t *testing.T) *openai.Client {
	t.Helper()
	program, err := exec.LookPath("llama-server")
	if err != nil {
		t.Skip("llama-server is not on the PATH")
	}
	model := filepath.Join(t.TempDir(), "tiny.gguf")
	if err := os.WriteFile(model, tinyModel(), 0o600); err != nil {
		t.Fatal(err)
	}
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	_ = free.Close()
	host, port, _ := strings.Cut(address, ":")
	cmd := exec.CommandContext(
		t.Context(),
		program,
		"-m",
		model,
		"--embeddings",
		"--offline",
		"--threads",
		"1",
		"--host",
		host,
		"--port",
		port,
	)
	log, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); said = append(said, lines.Text()) {
		if strings.Contains(lines.Text(), "listening on") {
			go func() { _, _ = io.Copy(io.Discard, log) }() // a full pipe would stop the server
			return &openai.Client{Base: &url.URL{Scheme: "http", Host: address, Path: "/v1"}}
		}
	}
	t.Fatalf("llama-server did not start:\n%s", strings.Join(said, "\n"))
	return nil
}

// gguf is part of a file in llama.cpp's format.
type gguf []byte

func (g *gguf) put(values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			g.put(uint64(len(text)), []byte(text))
		} else {
			*g, _ = binary.Append(*g, binary.LittleEndian, value) // every value has a fixed size
		}
	}
}

// tinyModel returns a BERT of one block with random weights, whose tokens are single letters.
func tinyModel() []byte {
	const (
		width, context               = 32, 512
		number, fraction, text, list = uint32(4), uint32(6), uint32(8), uint32(9)
	)
	tokens := []any{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"}
	for letter := 'a'; letter <= 'z'; letter++ {
		tokens = append(tokens, string(letter), "▁"+string(letter))
	}
	settings := [][]any{
		{"general.architecture", text, "bert"},
		{"bert.attention.layer_norm_epsilon", fraction, float32(1e-12)},
		{"bert.attention.causal", uint32(7), false},
		{"tokenizer.ggml.model", text, "bert"},
		append([]any{"tokenizer.ggml.tokens", list, text, uint64(len(tokens))}, tokens...),
	}
	for key, value := range map[string]uint32{
		"bert.block_count": 1, "bert.context_length": context, "bert.embedding_length": width,
		"bert.feed_forward_length": width, "bert.attention.head_count": 2, "bert.pooling_type": 1,
		"tokenizer.ggml.token_type_count": 2, "tokenizer.ggml.padding_token_id": 0, "tokenizer.ggml.unknown_token_id": 1,
		"tokenizer.ggml.bos_token_id": 2, "tokenizer.ggml.seperator_token_id": 3, "tokenizer.ggml.mask_token_id": 4,
	} {
		settings = append(settings, []any{key, number, value})
	}

	var tensors, weights gguf
	var count uint64
	random := rand.New(rand.NewPCG(1, 1))
	tensor := func(name string, rows int) {
		count++
		tensors.put(name, uint32(2), uint64(width), uint64(rows), uint32(0), uint64(len(weights)))
		for range width * rows {
			if strings.HasSuffix(name, "norm.weight") {
				weights.put(float32(1))
			} else {
				weights.put(float32(random.NormFloat64() / 10))
			}
		}
	}
	tensor("token_embd.weight", len(tokens))
	tensor("token_types.weight", 2)
	tensor("position_embd.weight", context)
	for _, name := range []string{"token_embd_norm", "blk.0.attn_output_norm", "blk.0.layer_output_norm"} {
		tensor(name+".weight", 1)
		tensor(name+".bias", 1)
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_up", "ffn_down"} {
		tensor("blk.0."+name+".weight", width)
		tensor("blk.0."+name+".bias", 1)
	}

	file := gguf("GGUF")
	file.put(uint32(3), count, uint64(len(settings)))
	for _, setting := range settings {
		file.put(setting...)
	}
	file.put([]byte(tensors))
	file.put(make([]byte, -len(file)&31), []byte(weights)) // the weights start at a multiple of 32
	return file
}
