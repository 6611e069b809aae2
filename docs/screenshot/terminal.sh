# shellcheck shell=bash
# Drives `cairn --demo` in a real terminal, for look.sh and shoot.sh.
# It needs tmux, rsvg-convert and the font DejaVu Sans Mono.
set -euo pipefail

repo=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
terminal() { tmux -u -f /dev/null -S "$work/tmux" "$@"; }
trap 'terminal kill-server 2>/dev/null; rm -rf "$work"' EXIT
go -C "$repo" build -o "$work/" ./docs/screenshot
[ -n "${CAIRN:-}" ] || go -C "$repo" build -o "$work/" .

# start THEME COLUMNSxROWS opens the demo, in place of any that is open.
start() {
	theme=$1
	local command="env -i HOME='$work' TERM=tmux-256color LANG=C.UTF-8 COLORTERM=truecolor '${CAIRN:-$work/cairn}' --demo --theme $theme"
	if terminal has-session 2>/dev/null; then
		terminal respawn-pane -k -c "$work" "$command"
	else
		terminal new-session -d -c "$work" -x "${2%x*}" -y "${2#*x}" "$command"
	fi
	await '1 Memory'
	settle
}

# await TEXT waits until TEXT is on the screen.
await() {
	for _ in {1..300}; do
		terminal capture-pane -p | grep -qF -- "$1" && return
		sleep 0.1
	done
	echo "the screen never showed: $1" >&2
	terminal capture-pane -p >&2
	return 1
}

# settle waits until the screen has stopped changing.
settle() {
	local before now=
	for _ in {1..20}; do
		sleep 0.4
		before=$now now=$(terminal capture-pane -p)
		[ "$now" = "$before" ] && return
	done
	return 0
}

# press KEY... presses keys by their tmux names, such as Enter, Space and C-k. Any other word is typed.
press() {
	for key; do
		terminal send-keys -- "$key"
		settle
	done
}

# draw FILE [CAPTION] saves the screen as a PNG file.
draw() {
	{
		terminal capture-pane -e -p
		[ $# -lt 2 ] || printf '\n\033[0;1m %s\033[0m\n' "$2"
	} | "$work/screenshot" -light="$([ "$theme" = light ] && echo true || echo false)" | rsvg-convert --output "$1"
}
