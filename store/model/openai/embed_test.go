package openai_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/model/openai"
)

func embedder(t *testing.T, answer func(w http.ResponseWriter, input []string)) *openai.Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || len(request.Input) == 0 {
			t.Errorf("a request without input: %v", err)
		}
		answer(w, request.Input)
	}))
	t.Cleanup(server.Close)
	return &openai.Client{Base: &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}}
}

func TestEachTextGetsItsOwnUnitVector(t *testing.T) {
	// The server counts the letters a and b, answers last first, and takes 100 characters at most.
	client := embedder(t, func(w http.ResponseWriter, input []string) {
		var data []string
		for i, text := range slices.Backward(input) {
			if len(text) > 100 {
				http.Error(w, `{"error":{"message":"input is too large to process"}}`, http.StatusInternalServerError)
				return
			}
			data = append(data, fmt.Sprintf(`{"index":%d,"embedding":[%d,%d]}`, i, strings.Count(text, "a"), strings.Count(text, "b")))
		}
		fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(data, ","))
	})
	texts := append(slices.Repeat([]string{"aa", "aaabbbb", " \n"}, 20), strings.Repeat("a", 1200)+strings.Repeat("b", 1200))
	want := append(slices.Repeat([][]float32{{1, 0}, {0.6, 0.8}, nil}, 20), []float32{math.Sqrt2 / 2, math.Sqrt2 / 2})
	got, err := client.Embed(t.Context(), "m", texts)
	if err != nil {
		t.Fatal(err)
	}
	for i := range want {
		if !slices.EqualFunc(got[i], want[i], func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }) {
			t.Errorf("text %d got %v, want %v", i, got[i], want[i])
		}
	}
}

func TestUnusableVectorsAreRefused(t *testing.T) {
	const first = `{"data":[{"index":0,"embedding":[1,2]}`
	for _, body := range []string{
		first + `]}`,
		first + `,{"index":0,"embedding":[1,2]}]}`,
		first + `,{"index":2,"embedding":[1,2]}]}`,
		first + `,{"index":1,"embedding":[1]}]}`,
		first + `,{"index":1,"embedding":[0,0]}]}`,
	} {
		client := embedder(t, func(w http.ResponseWriter, _ []string) { _, _ = io.WriteString(w, body) })
		if _, err := client.Embed(t.Context(), "m", []string{"one", "two"}); !store.Is(err, store.Unavailable) {
			t.Errorf("%s gave %v", body, err)
		}
	}
}

func TestARefusedBatchIsHalved(t *testing.T) {
	for limit, works := range map[int]bool{10: true, 0: false} {
		requests := 0
		client := embedder(t, func(w http.ResponseWriter, input []string) {
			if requests++; len(input) > limit {
				http.Error(w, `{"error":{"message":"batch size is invalid"}}`, http.StatusBadRequest)
				return
			}
			var data []string
			for i := range input {
				data = append(data, fmt.Sprintf(`{"index":%d,"embedding":[1]}`, i))
			}
			fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(data, ","))
		})
		got, err := client.Embed(t.Context(), "m", slices.Repeat([]string{"text"}, 32))
		if (err == nil) != works || works && got[31] == nil || requests > 7 {
			t.Errorf("a limit of %d: %v after %d requests", limit, err, requests)
		}
	}
}
