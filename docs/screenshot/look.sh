#!/usr/bin/env bash
# Draws one screen of the demo in the dark, light and mono themes, one above the other.
#
#   docs/screenshot/look.sh out.png 3 / postgres Enter
#
# SIZE (default 120x35) and THEMES change what is drawn. CAIRN names a binary to use in place of a new build.
. "$(dirname "$0")/terminal.sh"

out=${1:?usage: look.sh OUT.png [KEY...]}
shift
pictures=()
for name in ${THEMES:-dark light mono}; do
	start "$name" "${SIZE:-120x35}"
	press "$@"
	draw "$work/$name.png"
	pictures+=("$work/$name.png")
done
"$work/screenshot" "$out" "${pictures[@]}"
