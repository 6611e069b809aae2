#!/usr/bin/env bash
# Takes the README's pictures from `cairn --demo`, in a real terminal.
# It needs tmux, rsvg-convert and the font DejaVu Sans Mono.
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
terminal() { tmux -u -f /dev/null -S "$work/tmux" "$@"; }
trap 'terminal kill-server 2>/dev/null; rm -rf "$work"' EXIT
go build -o "$work/" . ./docs/screenshot

# await TEXT waits until TEXT is on the screen.
await() {
	for _ in {1..100}; do
		terminal capture-pane -p | grep -qF -- "$1" && return
		sleep 0.1
	done
	echo "the screen never showed: $1" >&2
	return 1
}

# shoot NAME saves the screen as docs/NAME.png.
shoot() {
	terminal capture-pane -e -p | "$work/screenshot" | rsvg-convert --zoom 2 --output "docs/$1.png"
}

terminal new-session -d -x 112 -y 26 "COLORTERM=truecolor NO_COLOR= '$work/cairn' --demo --theme dark"
await 'entries'
terminal send-keys 3 / postgres
await 'best match'
await 'hit '
shoot sessions
