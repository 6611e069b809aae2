package cli_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"cairn/store/storetest"
	"cairn/ui/cli"
)

// programs are what a script can exec. A test file may add its own in an init function.
var programs = map[string]func(){
	"cairn": func() {
		os.Exit(cli.Run(context.Background(), "1.2.3", os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	},
}

// commands are the scripts' own commands. A test file may add its own in an init function.
var commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"json":    checkJSON,
	"bytes":   writeBytes,
	"status":  checkStatus,
	"fixture": unpackFixture,
}

func TestMain(m *testing.M) { testscript.Main(storetest.Isolated{M: m}, programs) }

// TestScripts runs testdata/script. In each script HOME is $WORK, so the agent's home is .hermes.
func TestScripts(t *testing.T) {
	skipIfShort(t)
	testscript.Run(t, scriptParams(filepath.Join("testdata", "script")))
}

func scriptParams(dir string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		Cmds:                commands,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("XDG_CACHE_HOME", filepath.Join(env.WorkDir, ".cache"))
			env.Values[testingT{}] = env.T()
			env.Setenv("HERMES_MANAGED_DIR", filepath.Join(env.WorkDir, "managed"))
			env.Setenv("TZ", "UTC")
			return nil
		},
	}
}

// checkJSON checks that stdout is exactly one JSON object, and then one value in it:
//
//	json entries.0.text 'Likes tea'   a string is compared bare, anything else as compact JSON
//	json entries.len 2                len is the length of a list
//	json hits.*.id '[3,1]'            * maps over a list
//	json error.hint ~ 'free \d+'      ~ matches a regular expression
//	! json warnings                   with no value, the path must exist
func checkJSON(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) == 0 || len(args) > 3 || len(args) == 3 && args[1] != "~" {
		ts.Fatalf("usage: json PATH [[~] VALUE]")
	}
	var object map[string]any
	decoder := json.NewDecoder(strings.NewReader(ts.ReadFile("stdout")))
	decoder.UseNumber()
	ts.Check(decoder.Decode(&object))
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		ts.Fatalf("stdout holds more than one JSON object")
	}
	value, ok := lookUp(object, strings.Split(args[0], "."))
	if !ok && (len(args) > 1 || !neg) {
		ts.Fatalf("there is no %s", args[0])
	}
	got, isString := value.(string)
	if !isString {
		encoded, err := json.Marshal(value)
		ts.Check(err)
		got = string(encoded)
	}
	switch len(args) {
	case 2:
		ok = got == args[1]
	case 3:
		pattern, err := regexp.Compile(args[2])
		ts.Check(err)
		ok = pattern.MatchString(got)
	}
	if ok == neg {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

func lookUp(value any, path []string) (any, bool) {
	if len(path) == 0 {
		return value, true
	}
	step, rest := path[0], path[1:]
	switch value := value.(type) {
	case map[string]any:
		if member, ok := value[step]; ok {
			return lookUp(member, rest)
		}
	case []any:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(value) {
			return lookUp(value[i], rest)
		}
		if step == "len" {
			return lookUp(len(value), rest)
		}
		each, ok := make([]any, len(value)), step == "*"
		for i := 0; ok && i < len(value); i++ {
			each[i], ok = lookUp(value[i], rest)
		}
		return each, ok
	}
	return nil, false
}

// writeBytes writes a file exactly, with Go's escapes and no final newline added:
//
//	bytes .hermes/memories/MEMORY.md '\xef\xbb\xbfLikes tea\r\n'
func writeBytes(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: bytes FILE TEXT")
	}
	content, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
	ts.Check(err)
	path := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	ts.Check(os.WriteFile(path, []byte(content), 0o600))
}

// checkStatus is exec with an exact exit status:
//
//	status 2 cairn --no-such-flag
func checkStatus(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM [ARG...]")
	}
	got, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if fmt.Sprint(got) != args[0] {
		ts.Fatalf("the exit status is %d", got)
	}
}

// testingT is the key of the script's test among its values.
type testingT struct{}

// unpackFixture unpacks a recorded home into $WORK, or skips the script if there are no fixtures:
//
//	fixture claude-code
func unpackFixture(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: fixture NAME")
	}
	storetest.UnpackAgentFixture(ts.Value(testingT{}).(testing.TB), args[0], ts.Getenv("WORK"))
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow")
	}
}
