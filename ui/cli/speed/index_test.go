//go:build unix

package speed_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// claudeHomes lists homes of Claude Code, each ten times the one before. They must hold the words "error", often, and "quokka", once.
const claudeHomes = "CAIRN_BENCH_CLAUDE"

// BenchmarkIndex measures the index of transcripts by the clock, beside the deja-vu that DEJA_BINARY names, if any.
// Every ratio is of two measurements in one run. Run it with -benchtime 1x.
func BenchmarkIndex(b *testing.B) {
	p := buildFor(b, claudeHomes)
	var tenth cost
	for _, home := range p.homes {
		b.Run(filepath.Base(home), func(b *testing.B) {
			for b.Loop() {
				own := p.withCache(b, home)
				full := toExit(b, own.run("sessions", "list"))
				b.ReportMetric(full.wall.Seconds(), "index-s")
				b.ReportMetric(full.cpu.Seconds(), "index-cpu-s")
				b.ReportMetric(float64(full.resident)/1e6, "peak-MB")
				b.ReportMetric(sizeOf(b, own.cache)/1e6, "index-MB")
				if tenth.wall > 0 {
					b.ReportMetric(times(full, tenth), "x-tenth")
				}
				tenth = full
				shown := toText(b, p.withCache(b, home).run("--tab", "sessions"), newestTitle(b, own))
				b.ReportMetric(100*times(shown, full), "first-shown-%")
				if deja := os.Getenv("DEJA_BINARY"); deja != "" {
					besideDeja(b, own, full, dejaOn(b, deja, home))
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func besideDeja(b *testing.B, own searcher, full cost, deja searcher) {
	b.Helper()
	b.ReportMetric(times(toExit(b, deja.run("index")), full), "index-x-faster")
	b.ReportMetric(sizeOf(b, own.cache)/sizeOf(b, deja.cache), "size-of-deja")
	for word, rounds := range map[string]int{"error": 3, "quokka": 15} {
		var ours, theirs []cost
		for range rounds {
			ours, theirs = append(ours, toExit(b, own.run("sessions", "search", word))), append(theirs, toExit(b, deja.run(word)))
		}
		b.ReportMetric(median(ours).wall.Seconds()*1000, word+"-ms")
		b.ReportMetric(times(median(theirs), median(ours)), word+"-x-faster")
	}
}

// BenchmarkIndexOneFile joins the transcripts of the largest home into one conversation, and reports the peak memory
// of indexing it, and the time that one more prompt takes.
func BenchmarkIndexOneFile(b *testing.B) {
	p := buildFor(b, claudeHomes)
	home := b.TempDir()
	dir := filepath.Join(home, "projects", "-p")
	check(b, os.MkdirAll(dir, 0o700))
	joined, err := os.Create(filepath.Join(dir, "a5c0ffee-0000-4000-8000-000000000001.jsonl"))
	check(b, err)
	defer joined.Close()
	paths, err := filepath.Glob(filepath.Join(p.homes[len(p.homes)-1], "projects", "*", "*.jsonl"))
	check(b, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		check(b, err)
		_, err = joined.Write(bytes.Replace(data, []byte(`"parentUuid":null`), []byte(`"parentUuid":"earlier"`), 1)) // or it is a rewind
		check(b, err)
	}
	for b.Loop() {
		own := p.withCache(b, home)
		full := toExit(b, own.run("sessions", "list"))
		_, err := joined.WriteString(`{"type":"user","uuid":"` + own.cache + `","message":{"role":"user","content":"One more"}}` + "\n")
		check(b, err)
		more := toExit(b, own.run("sessions", "list"))
		b.ReportMetric(sizeOf(b, home)/1e6, "file-MB")
		b.ReportMetric(full.wall.Seconds(), "index-s")
		b.ReportMetric(more.wall.Seconds(), "append-s")
		b.ReportMetric(float64(max(full.resident, more.resident))/1e6, "peak-MB")
	}
	b.ReportMetric(0, "ns/op")
}

// searcher is a program, with a folder of its own for its index of one home.
type searcher struct {
	cache string
	run   func(args ...string) *exec.Cmd
}

func (p program) withCache(b *testing.B, home string) searcher {
	b.Helper()
	cache := b.TempDir()
	p.env = append(slices.Clone(p.env), "HOME="+cache) // the last counts
	return searcher{cache, func(args ...string) *exec.Cmd {
		cmd := p.command(b, home, append([]string{"--agent", "claude"}, args...)...)
		cmd.Dir = cache
		return cmd
	}}
}

func dejaOn(b *testing.B, binary, home string) searcher {
	b.Helper()
	user, cache := b.TempDir(), b.TempDir()
	return searcher{cache, func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(b.Context(), binary, args...)
		cmd.Dir = user
		cmd.Env = []string{
			"HOME=" + user,
			"DEJA_CLAUDE_ROOT=" + filepath.Join(home, "projects"),
			"DEJA_INDEX_DIR=" + filepath.Join(cache, "index"),
		}
		return cmd
	}}
}

// newestTitle returns the first two words of the title at the top of the list.
func newestTitle(b *testing.B, s searcher) string {
	b.Helper()
	var page struct{ Sessions []names }
	out, err := s.run("sessions", "list", "--sort", "active", "--json").Output()
	if err != nil || json.Unmarshal(out, &page) != nil || len(page.Sessions) == 0 {
		b.Fatalf("cannot list the conversations: %v\n%s", err, out)
	}
	words := strings.Fields(page.Sessions[0].Title)
	return strings.Join(words[:min(2, len(words))], " ")
}

func times(c, base cost) float64 { return float64(c.wall) / float64(base.wall) }

// sizeOf returns the bytes in the files below dir.
func sizeOf(b *testing.B, dir string) (size float64) {
	b.Helper()
	check(b, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += float64(info.Size())
		}
		return err
	}))
	return size
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
