// Package qmd searches texts with the qmd program, in an index private to cairn. It never lets qmd download a model.
package qmd

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/guard"
	"cairn/store/sys/textfmt"
)

const (
	name           = "cairn" // of the index and of its one collection
	configTemplate = `{"collections": {"` + name + `": {"path": %s, "pattern": "*.md"}}}`
)

// Hit is a text that was found.
type Hit struct {
	Text  int // its index in the texts searched
	Score float64
}

// Query is one search.
type Query struct {
	Text      string
	ByMeaning bool // by qmd's embeddings, and not by words
	Limit     int
}

// Search updates the index in dir to hold texts, and returns those that match the query, best first. It is
// [store.Unavailable] if qmd is not installed, fails, or lacks the model that it needs.
func Search(ctx context.Context, dir string, texts []string, q Query) ([]Hit, error) {
	program, err := exec.LookPath("qmd")
	if err != nil {
		return nil, store.Errorf(store.Unavailable, "qmd is not installed").
			Hintf("install @tobilu/qmd with npm on Node 22 or later, or take search.backend out of cairn's config.yaml")
	}
	x := index{program: program, dir: dir}
	if q.ByMeaning {
		if x.model = localModel(); x.model == "" {
			return nil, store.Errorf(store.Unavailable, "qmd has no embedding model, and cairn downloads none").Hintf("run qmd pull")
		}
	}
	if err := os.MkdirAll(x.path("texts"), 0o700); err != nil {
		return nil, err
	}
	lock, err := files.Lock(ctx, x.path("lock"), "qmd's index", 2*time.Minute) // its holder may be embedding
	if errors.Is(err, files.ErrLockTimeout) {
		return nil, store.Errorf(store.Busy, "another cairn is updating qmd's index").Hintf("let it finish, and search again")
	}
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	byName := make(map[string][]int)
	for i, text := range texts {
		file := fmt.Sprintf("%.16x.md", sha256.Sum256([]byte(text)))
		byName[file] = append(byName[file], i)
	}
	if err := x.update(ctx, texts, byName); err != nil {
		return nil, err
	}
	return x.search(ctx, byName, q)
}

// localModel returns the path of an embedding model that qmd has already downloaded, or "". Given a path, qmd does not
// go online.
func localModel() string {
	if chosen := os.Getenv("QMD_EMBED_MODEL"); filepath.IsAbs(chosen) {
		return chosen
	}
	home, _ := os.UserHomeDir() // without one, no model is found
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "qmd", "models")
	entries, _ := os.ReadDir(dir) // a missing folder has no model
	for _, entry := range entries {
		if file := entry.Name(); strings.Contains(file, "embeddinggemma") && strings.HasSuffix(file, ".gguf") {
			return filepath.Join(dir, file)
		}
	}
	return ""
}

type index struct{ program, dir, model string }

func (x index) path(elem ...string) string { return filepath.Join(x.dir, filepath.Join(elem...)) }

// update has qmd read the texts, unless a stamp shows that it has done so.
func (x index) update(ctx context.Context, texts []string, byName map[string][]int) error {
	stamp := fmt.Appendf(nil, "%x %s", sha256.Sum256(fmt.Append(nil, x.dir, slices.Sorted(maps.Keys(byName)))), x.model)
	last, _ := files.Read(x.path("stamp")) // without a stamp, everything is indexed
	if _, err := os.Stat(x.path(name + ".sqlite")); err == nil && bytes.HasPrefix(last, stamp) {
		return nil
	}
	if err := os.RemoveAll(x.path("stamp")); err != nil {
		return err
	}
	if err := x.export(texts, byName); err != nil {
		return err
	}
	if _, err := x.run(ctx, "update"); err != nil {
		return err
	}
	if x.model != "" {
		if _, err := x.run(ctx, "embed"); err != nil {
			return err
		}
	}
	return os.WriteFile(x.path("stamp"), stamp, 0o600)
}

// export makes the collection's folder hold exactly one file for each text.
func (x index) export(texts []string, byName map[string][]int) error {
	entries, err := os.ReadDir(x.path("texts"))
	if err != nil {
		return err
	}
	missing := maps.Clone(byName)
	for _, entry := range entries {
		indexes := byName[entry.Name()]
		if info, err := entry.Info(); err == nil && indexes != nil && info.Size() == int64(len(texts[indexes[0]])) {
			delete(missing, entry.Name())
		} else if err := os.Remove(x.path("texts", entry.Name())); err != nil {
			return err
		}
	}
	for file, indexes := range missing {
		if err := os.WriteFile(x.path("texts", file), []byte(texts[indexes[0]]), 0o600); err != nil {
			return err
		}
	}
	folder, _ := json.Marshal(x.path("texts")) // a string always encodes, and JSON is YAML
	return os.WriteFile(x.path(name+".yml"), fmt.Appendf(nil, configTemplate, folder), 0o600)
}

func (x index) search(ctx context.Context, byName map[string][]int, q Query) ([]Hit, error) {
	// qmd deletes the punctuation inside a word, where its index splits at it, and takes a leading hyphen for NOT.
	words := strings.FieldsFunc(q.Text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) })
	if len(words) == 0 {
		return nil, nil
	}
	args := []string{"search", "--json", "-n", strconv.Itoa(q.Limit), "--", strings.Join(words, " ")}
	if q.ByMeaning {
		// A typed query without reranking needs neither of qmd's other models.
		args = []string{"query", "--json", "--no-rerank", "-n", strconv.Itoa(q.Limit), "--", "vec: " + strings.Join(words, " ")}
	}
	out, err := x.run(ctx, args...)
	if err != nil {
		return nil, err
	}
	var found []struct {
		File  string  `json:"file"`
		Score float64 `json:"score"`
	}
	if json.Unmarshal(out, &found) != nil {
		return nil, store.Errorf(store.Unavailable, "qmd did not answer in JSON").Hintf("install qmd 2.8 or later, which needs Node 22")
	}
	var hits []Hit
	for _, f := range found {
		file, _, _ := strings.Cut(f.File, "?") // qmd adds the index's name
		for _, i := range byName[path.Base(file)] {
			hits = append(hits, Hit{i, f.Score})
		}
	}
	return hits, nil
}

func (x index) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, x.program, append([]string{"--index", name}, args...)...)
	cmd.Dir, cmd.WaitDelay = x.dir, time.Second
	cmd.Env = append(cmd.Environ(), "NO_COLOR=1", "NODE_LLAMA_CPP_SKIP_DOWNLOAD=true",
		"QMD_CONFIG_DIR="+x.dir, "INDEX_PATH="+x.path(name+".sqlite"), "QMD_EMBED_MODEL="+x.model)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil || ctx.Err() != nil {
		return out, ctx.Err()
	}
	reason := cmp.Or(textfmt.OneLine(guard.Redact(stderr.String())), err.Error())
	return nil, store.Errorf(store.Unavailable, "qmd %s failed: %.200s", args[0], reason).Hintf("run qmd doctor; it needs Node 22 or later")
}
