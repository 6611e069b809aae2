package cli_test

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"cairn/store/honcho/honchotest"
)

func TestHonchoScripts(t *testing.T) {
	skipIfShort(t)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "honcho"),
		Cmds:                commands,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("HERMES_MANAGED_DIR", filepath.Join(env.WorkDir, "managed"))
			env.Setenv("URL", honchotest.Start(t).URL)
			env.Setenv("KEY", honchotest.Key)
			return nil
		},
	})
}
