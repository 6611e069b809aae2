package source

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"cairn/store"
	"cairn/store/files"
)

const (
	cacheVersion = 1
	cacheTTL     = time.Hour
)

// cacheFile is a feed's last successful answer.
type cacheFile struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Results []Result  `json:"results"`
}

type feedResult struct {
	results []Result
	ok      bool
	warning string
}

// loadFeed returns a feed's results from a fresh cache, else from the source, else from a stale cache.
func (c *Client) loadFeed(ctx context.Context, f feed, refresh bool) feedResult {
	file := c.home.Own("hub-cache", fmt.Sprintf("%x.json", sha256.Sum256([]byte(f.source+" "+f.key))))
	var old cacheFile
	data, err := store.ReadFile(file)
	have := err == nil && json.Unmarshal(data, &old) == nil && old.Version == cacheVersion
	if have && !refresh && time.Since(old.Time).Abs() < cacheTTL {
		return feedResult{results: old.Results, ok: true}
	}
	results, err := f.load(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it did not answer in time")
	}
	switch {
	case err == nil:
		if f.key != "" && c.home.Writable() == nil && c.home.Exists() {
			_ = saveCache(file, results) // the cache is only an optimization
		}
		return feedResult{results: results, ok: true}
	case have:
		return feedResult{old.Results, true, fmt.Sprintf("%s: %v; showing what was cached %s", f.label, err, humanize.Time(old.Time))}
	}
	return feedResult{results, len(results) > 0, fmt.Sprintf("%s: %v", f.label, err)}
}

func saveCache(file string, results []Result) error {
	data, err := json.Marshal(cacheFile{cacheVersion, time.Now().UTC(), results})
	if err != nil {
		return err
	}
	return files.WriteCache(file, append(data, '\n'))
}
