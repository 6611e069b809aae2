package openai

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"unicode"

	"cairn/store/sys/lazy"
)

const (
	// batchSize keeps a reply of the widest vectors in use well within maxReply.
	batchSize = 32
	// maxInput, in characters, fits the 512 tokens of small models in ordinary English. Some
	// servers cut a longer input short without saying so.
	maxInput = 1500
	// minInput is the length below which a server that still finds the input too long is wrong.
	minInput = 16
)

// tooLongPattern matches the ways in which servers say that an input does not fit the model.
var tooLongPattern = lazy.Regexp(`(?i)too (large|long|many tokens)|context (length|size|window)|less than \d+ tokens`)

type embeddingRequest struct {
	Model string   `json:"model"`
	Input []string `json:"input"`
}

type embeddingReply struct {
	Data []struct {
		Index     int       `json:"index"`
		Embedding []float32 `json:"embedding"`
	} `json:"data"`
}

// Embed returns a vector of unit length for each text, in order, or nil for a blank one. A text too
// long for the model is sent in parts, whose vectors are averaged.
func (c *Client) Embed(ctx context.Context, model string, texts []string) ([][]float32, error) {
	var parts []part
	for i, text := range texts {
		parts = append(parts, part{i, strings.TrimSpace(text)}.split(maxInput)...)
	}
	sums := sums{vectors: make([][]float32, len(texts))}
	for batch := range slices.Chunk(parts, batchSize) {
		if err := c.embedParts(ctx, model, batch, &sums); err != nil {
			return nil, err
		}
	}
	for _, vector := range sums.vectors {
		normalize(vector)
	}
	return sums.vectors, nil
}

// embedParts adds the vectors of parts to sums. A server does not say which input is too long, and
// each words its limit on their number differently. So a refused batch is halved until it is taken or one input stands
// alone, and then an input that is too long is halved itself.
func (c *Client) embedParts(ctx context.Context, model string, parts []part, sums *sums) error {
	request := embeddingRequest{Model: model}
	for _, p := range parts {
		request.Input = append(request.Input, p.text)
	}
	var result embeddingReply
	err := c.post(ctx, "embeddings", request, &result)
	if err == nil {
		return c.addVectors(result, parts, sums)
	}
	_, long := errors.AsType[tooLongError](err)
	if _, invalid := errors.AsType[invalidError](err); !long && (!invalid || len(parts) == 1) {
		return err
	}
	if len(parts) == 1 {
		length := len([]rune(parts[0].text))
		if length <= minInput {
			return err
		}
		parts = parts[0].split(length - 1)
	}
	for half := range slices.Chunk(parts, (len(parts)+1)/2) {
		if err := c.embedParts(ctx, model, half, sums); err != nil {
			return err
		}
	}
	return nil
}

// sums accumulates the vectors of each text's parts.
type sums struct {
	vectors    [][]float32
	dimensions int
}

func (c *Client) addVectors(result embeddingReply, parts []part, sums *sums) error {
	if len(result.Data) != len(parts) {
		return c.failf("sent %d vectors for %d texts", len(result.Data), len(parts)).Hintf(checkAddress)
	}
	seen := make([]bool, len(parts))
	for _, item := range result.Data {
		if sums.dimensions == 0 {
			sums.dimensions = len(item.Embedding)
		}
		switch {
		case item.Index < 0 || item.Index >= len(parts) || seen[item.Index]:
			return c.failf("did not say which vector is for which text").Hintf(checkAddress)
		case len(item.Embedding) != sums.dimensions || !normalize(item.Embedding):
			return c.failf("sent vectors that are empty or differ in length").Hintf("check that the model is one for embeddings")
		}
		seen[item.Index] = true
		p := parts[item.Index]
		if sums.vectors[p.textIndex] == nil {
			sums.vectors[p.textIndex] = make([]float32, sums.dimensions)
		}
		for i, x := range item.Embedding {
			sums.vectors[p.textIndex][i] += x * float32(len(p.text))
		}
	}
	return nil
}

// normalize scales vector to unit length. It reports false for a zero vector.
func normalize(vector []float32) bool {
	var squares float64
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	if squares == 0 {
		return false
	}
	length := math.Sqrt(squares)
	for i, x := range vector {
		vector[i] = float32(float64(x) / length)
	}
	return true
}

// A part is all or a piece of the input text at textIndex.
type part struct {
	textIndex int
	text      string
}

// split halves p, between words where it can, until no part has more than limit characters.
func (p part) split(limit int) []part {
	runes := []rune(p.text)
	switch {
	case len(runes) == 0:
		return nil
	case len(runes) <= limit:
		return []part{p}
	}
	cut := len(runes) / 2
	cut += max(0, slices.IndexFunc(runes[cut:cut+cut/2], unicode.IsSpace))
	left, right := strings.TrimSpace(string(runes[:cut])), strings.TrimSpace(string(runes[cut:]))
	return append(part{p.textIndex, left}.split(limit), part{p.textIndex, right}.split(limit)...)
}
