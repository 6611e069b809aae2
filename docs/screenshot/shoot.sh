#!/usr/bin/env bash
# Records the README's tour of the daily tasks, docs/demo.gif, from `cairn --demo`.
. "$(dirname "$0")/terminal.sh"

frames=()
# frame TEXT CAPTION adds the screen to the recording, once it shows TEXT.
frame() {
	await "$1"
	frames+=("$work/${#frames[@]}.png")
	draw "${frames[-1]}" "$2"
}

start dark 120x32
frame '14 entries' 'Read what the agent remembers'
press j e
terminal send-keys -N 10 BSpace
press '6 seconds.'
frame '6 seconds.' 'Correct it where it stands: e, then enter'
press Enter
sleep 3 # until the notice has gone
press 5
frame 'Skip the tests' 'See what it changed since you last looked, and why: 5'
press x
frame 'Reverted' 'Revert a change: x'
press 1 c j j j j
frame 'Do you need both' 'Make room, one question at a time: c'
press Right Enter 3 / postgres
frame 'best match' 'Find a conversation: 3, then /'
press C-o
frame 'It still believes' "Resume it with today's memory"
press Escape Escape 1 C-g
frame 'Claude Code' 'Switch agent, profile or project: ctrl+g'
press claude Enter
await 'Claude Code starts with'
press G
sleep 3 # until the notice has gone
frame 'stops reading here' 'See what Claude Code loads, and what it never reads'
"$work/screenshot" "$repo/docs/demo.gif" "${frames[@]}"
