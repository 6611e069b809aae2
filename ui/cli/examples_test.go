package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/honcho/honchotest"
	"cairn/store/model/modeltest"
	"cairn/store/storetest"
	"cairn/ui/internal/app"
	"cairn/ui/internal/demo"
	"cairn/ui/internal/output"
)

var (
	codeInPage  = regexp.MustCompile("(?s)```\\w*\r?\n(.*?)```|`([^`\n]+)`")
	callsCairn  = regexp.MustCompile(`(?m)(^ *|[|(] *)cairn `)
	placeholder = regexp.MustCompile(` [A-Z]{2,}\b`)
)

// example is a shell script from the manual or from a command's help.
type example struct{ name, script string }

// TestExamples runs each example in bash, from top to bottom, on its own copy of the sample homes. Every line must succeed.
// testdata/examples.txtar has the stand-ins, and lists the few commands that are only parsed.
func TestExamples(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || testing.Short() || runtime.GOOS == "windows" {
		t.Skip("slow, and needs bash")
	}
	root := newRoot(new(app.App), &output.Printer{Out: io.Discard, Err: io.Discard}, "").cmd
	help, manual := helpExamples(root), manualExamples(t, root)
	if len(help) == 0 || len(manual) == 0 {
		t.Fatalf("found %d examples in the help and %d in the manual", len(help), len(manual))
	}
	sample := sampleUser(t)
	for _, e := range append(help, manual...) {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			user := store.ResolveSymlinks(t.TempDir())
			if err := errors.Join(os.CopyFS(user, os.DirFS(sample)), demo.BuildClaude(user, time.Now())); err != nil {
				t.Fatal(err)
			}
			runExample(t, user, e.script)
		})
	}
}

func helpExamples(cmd *cobra.Command) (examples []example) {
	if cmd.Example != "" {
		examples = append(examples, example{cmd.CommandPath(), cmd.Example})
	}
	for _, child := range cmd.Commands() {
		examples = append(examples, helpExamples(child)...)
	}
	return examples
}

// manualExamples returns the code that calls cairn. In a sentence, a command that is only named or has a placeholder is not run.
func manualExamples(t *testing.T, root *cobra.Command) (examples []example) {
	t.Helper()
	pages, _ := filepath.Glob("../../docs/*.md") // the pattern is valid
	for _, path := range append(pages, "../../README.md") {
		page := storetest.Read(t, path)
		if strings.HasPrefix(page, "<!-- Generated") {
			continue
		}
		for _, match := range codeInPage.FindAllStringSubmatch(page, -1) {
			script, inline := strings.ReplaceAll(match[1]+match[2], "\r", ""), match[2] != ""
			if !callsCairn.MatchString(script) {
				continue
			}
			if _, args, err := root.Find(strings.Fields(script)[1:]); inline && err == nil && len(args) == 0 {
				continue
			}
			if inline && placeholder.MatchString(script) {
				script = strings.Replace(script, "cairn ", "parse ", 1)
			}
			before, _, _ := strings.Cut(page, match[0])
			line := 1 + strings.Count(before, "\n")
			examples = append(examples, example{fmt.Sprintf("%s:%d", filepath.Base(path), line), script})
		}
	}
	return examples
}

// sampleUser returns a user's folder with the sample Hermes home, and all else that the examples name.
func sampleUser(t *testing.T) string {
	t.Helper()
	user := store.ResolveSymlinks(t.TempDir())
	archive, err := txtar.ParseFile(filepath.Join("testdata", "examples.txtar"))
	home := store.Home{Dir: filepath.Join(user, ".hermes"), Agent: app.DefaultAgent(), Sealed: true}
	if err := errors.Join(err, demo.Build(t.Context(), home, time.Now())); err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		storetest.Write(t, filepath.Join(user, file.Name), string(file.Data))
	}
	runExample(t, user, "set_up")
	return user
}

func runExample(t *testing.T, user, script string) {
	t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the example needs %s: give it a stand-in in examples.txtar, or have it only parsed", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	cmd := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", ". ~/shell.sh\n"+script)
	cmd.Dir = filepath.Join(user, "code", "homelab")
	cmd.Env = []string{
		"HOME=" + user, "PATH=" + filepath.Join(user, "bin") + ":" + os.Getenv("PATH"), "HERMES_MANAGED_DIR=" + filepath.Join(user, "managed"),
		"http_proxy=" + proxy.URL, "https_proxy=" + proxy.URL, "GIT_ALLOW_PROTOCOL=file", "EDITOR=editor", "GORACE=" + os.Getenv("GORACE"),
		"CAIRN_MODEL=stand-in", "CAIRN_MODEL_BASE_URL=" + modeltest.Start(t, modeltest.Says("[]")).URL,
		"STAND_IN_HONCHO=" + honchotest.Start(t).URL, "STAND_IN_KEY=" + honchotest.Key,
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
