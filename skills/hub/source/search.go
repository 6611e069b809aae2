package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sys/panics"
	"cairn/store/sys/textfmt"
)

// Query says what to look for.
type Query struct {
	Text    string // every word must match; empty browses
	Source  string // one of [Names]; empty or "all" is all of them
	Limit   int    // 50 if not positive
	Refresh bool   // ask the sources even if the cache is fresh
}

// Result is a skill that a source offers. Its text is untrusted.
type Result struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Source      string `json:"source"`
	Identifier  string `json:"identifier"`
	Trust       string `json:"trust_level"`
}

// Results is the answer to a Query, best first.
type Results struct {
	Results  []Result `json:"results"`
	Warnings []string `json:"warnings"` // one for each source that did not answer
}

// Names lists the sources that can be searched. Taps belong to github.
func Names() []string { return []string{official, gitHub, skillsSh, clawHub, marketplace} }

// feed is one list of skills.
type feed struct {
	source, label string
	key           string // names it in the cache; empty if it is not worth caching
	searched      bool   // the source has already filtered by the query
	load          func(context.Context) ([]Result, error)
}

func (c *Client) feeds(q Query, taps []Tap) []feed {
	var feeds []feed
	add := func(source, label, key string, searched bool, load func(context.Context) ([]Result, error)) {
		if q.Source == "all" || q.Source == source {
			feeds = append(feeds, feed{source, label, key, searched, load})
		}
	}
	addTap := func(source string, t Tap) {
		add(source, t.Repo, c.repoURL(t.Repo)+" "+t.Path, false, func(ctx context.Context) ([]Result, error) { return c.listTap(ctx, t, source) })
	}
	addRegistry := func(source, address string, search func(context.Context, string, int) ([]Result, error)) {
		key := fmt.Sprintf("%s %d %s", address, q.Limit, q.Text)
		add(source, source, key, true, func(ctx context.Context) ([]Result, error) { return search(ctx, q.Text, q.Limit) })
	}
	for _, t := range slices.Concat(taps, c.defaultTaps) {
		addTap(gitHub, t)
	}
	if top := c.localOfficialDir(); top != "" {
		add(official, official, "", false, func(ctx context.Context) ([]Result, error) { return listLocalOfficial(ctx, top) })
	} else {
		addTap(official, Tap{Repo: c.officialRepo, Path: officialFolder})
	}
	for _, repo := range c.marketplaces {
		load := func(ctx context.Context) ([]Result, error) { return c.listMarketplace(ctx, repo) }
		add(marketplace, repo+" (marketplace)", c.repoURL(repo), false, load)
	}
	addRegistry(skillsSh, c.skillsShURL, c.searchSkillsSh)
	addRegistry(clawHub, c.clawHubURL, c.searchClawHub)
	return feeds
}

// Search queries the sources concurrently. One that fails adds a warning, and its cached results are used, however
// old. The error is Unavailable if no source has results, and BadArguments for an unknown source.
func (c *Client) Search(ctx context.Context, q Query, progress store.Progress) (Results, error) {
	q.Text = textfmt.OneLine(strings.ToLower(q.Text))
	q.Source = cmp.Or(strings.Replace(q.Source, "skills-sh", skillsSh, 1), "all")
	q.Limit = cmp.Or(max(q.Limit, 0), 50)
	if q.Source != "all" && !slices.Contains(Names(), q.Source) {
		return Results{}, store.Errorf(store.BadArguments, "there is no source called %q", q.Source).
			Hintf("use one of %s", strings.Join(Names(), ", "))
	}
	found := Results{Warnings: []string{}}
	taps, err := c.Taps()
	if err != nil {
		found.Warnings = append(found.Warnings, err.Error())
	}
	feeds := c.feeds(q, taps.Taps)
	loaded := c.loadFeeds(ctx, feeds, q.Refresh, progress)
	if err := ctx.Err(); err != nil {
		return Results{}, err
	}
	for _, a := range loaded {
		if a.warning != "" {
			found.Warnings = append(found.Warnings, a.warning)
		}
	}
	if len(loaded) > 0 && !slices.ContainsFunc(loaded, func(a feedResult) bool { return a.ok }) {
		return Results{}, store.Errorf(store.Unavailable, "no source answered, and nothing is cached: %s", found.Warnings[0]).
			Hintf("check your connection; a local folder can be installed offline")
	}
	found.Results = rank(q, feeds, loaded)
	return found, nil
}

func (c *Client) loadFeeds(ctx context.Context, feeds []feed, refresh bool, progress store.Progress) []feedResult {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var (
		wg   panics.Group
		mu   sync.Mutex
		done int
	)
	loaded := make([]feedResult, len(feeds))
	progress.Report(0, len(feeds), "Asking the sources")
	for i, f := range feeds {
		wg.Go(func() {
			loaded[i] = c.loadFeed(ctx, f, refresh)
			mu.Lock()
			defer mu.Unlock()
			done++
			progress.Report(done, len(feeds), f.label)
		})
	}
	wg.Wait()
	return loaded
}

// rank orders skills by how well they match. Ties alternate between feeds, so that a long feed does not crowd out the
// rest.
func rank(q Query, feeds []feed, loaded []feedResult) []Result {
	type ranked struct {
		Result
		distance, position int
	}
	var all []ranked
	seen := map[string]bool{}
	for i, a := range loaded {
		position := 0
		for _, r := range a.results {
			if d := distance(r, q.Text); (d < noMatch || feeds[i].searched) && !seen[r.Identifier] {
				seen[r.Identifier] = true
				all = append(all, ranked{r, d, position})
				position++
			}
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Or(a.distance-b.distance, a.position-b.position) })
	results := []Result{}
	for _, r := range all[:min(len(all), q.Limit)] {
		results = append(results, r.Result)
	}
	return results
}

const noMatch = 3

// distance is 0 for an exact name, 1 if the name has all the words, 2 if any of the fields has them, and otherwise
// noMatch.
func distance(r Result, text string) int {
	holds := func(s string) bool {
		s = strings.ToLower(s)
		return !slices.ContainsFunc(strings.Fields(text), func(word string) bool { return !strings.Contains(s, word) })
	}
	switch {
	case strings.EqualFold(r.Name, text):
		return 0
	case holds(r.Name):
		return 1
	case holds(r.Name + " " + r.Description + " " + r.Identifier):
		return 2
	}
	return noMatch
}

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
			if data, err := json.Marshal(cacheFile{cacheVersion, time.Now().UTC(), results}); err == nil {
				_ = files.WriteCache(file, append(data, '\n')) // the cache is only an optimization
			}
		}
		return feedResult{results: results, ok: true}
	case have:
		return feedResult{old.Results, true, fmt.Sprintf("%s: %v; showing what was cached %s", f.label, err, humanize.Time(old.Time))}
	}
	return feedResult{results, len(results) > 0, fmt.Sprintf("%s: %v", f.label, err)}
}
