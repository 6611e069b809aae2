// Cairn reads, searches and corrects an AI agent's memory, skills and conversations, in place and
// while the agent runs. With no arguments it opens its terminal interface; see cairn --help.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"cairn/ui/cli"
)

//go:generate go test ./ui ./ui/cli -run Reference|Frames -update

// version is set for a release with -ldflags "-X main.version=…".
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal lets the command tidy up; a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	// A closed pipe becomes a failed write, so that it too leaves time to tidy up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	os.Exit(cli.Run(ctx, buildVersion(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
