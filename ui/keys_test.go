package ui_test

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/internal/demo"
	"cairn/ui/uitest"
)

var walk = flag.Uint64("walk", 1, "the seed of the random walk through the interface")

func TestAnyKeysOnAnyTabGiveAFrameThatFits(t *testing.T) {
	skipIfShort(t)
	t.Chdir(t.TempDir()) // exports go to the working folder
	t.Setenv("VISUAL", "true")
	t.Setenv("TMPDIR", t.TempDir()) // an editor that returns at once leaves its copy there
	t.Setenv("CAIRN_MODEL_BASE_URL", "")
	home := storetest.Home(t, nil)
	if err := demo.Build(t.Context(), home, time.Now()); err != nil {
		t.Fatal(err)
	}
	s := uitest.Start(t, ui.Options{Home: home, Resume: func(context.Context, string) (*exec.Cmd, error) {
		return nil, errors.New("no agent")
	}})
	// i and : are left out, since they lead to the hub, which goes online.
	keys := append(strings.Fields("1 2 3 4 j j G enter enter esc esc tab [ ] ] / . ? a b c d e f m n o p s t u v w x y y z 北 + - "+
		"A E F H I J L P R S T X ctrl+d ctrl+f ctrl+k ctrl+r ctrl+s backspace"), " ")
	random := rand.New(rand.NewPCG(*walk, 0))
	for range 60 {
		s.Resize(36+random.IntN(95), 9+random.IntN(32))
		for range 10 {
			s.Press(keys[random.IntN(len(keys))])
		}
		s.Press("esc", "y", "esc", "esc") // out of any field, so that the walk goes on to other screens
	}
}
