package cli_test

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestFormat1OpensWhole runs the scripts in testdata/format1 on the homes, session export and profile
// archives that the first release wrote. They stand for what users have stored: never write them again.
func TestFormat1OpensWhole(t *testing.T) {
	skipIfShort(t)
	dir, err := filepath.Abs(filepath.Join("testdata", "format1"))
	if err != nil {
		t.Fatal(err)
	}
	params := scriptParams(dir)
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("FORMAT1", dir)
		return setup(env)
	}
	testscript.Run(t, params)
}
