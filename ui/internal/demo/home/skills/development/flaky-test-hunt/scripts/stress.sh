#!/bin/sh
# Repeats one test under the conditions that expose most flakes.
set -eu

package=${1:?usage: stress.sh PACKAGE TEST}
name=${2:?usage: stress.sh PACKAGE TEST}

for setting in -cpu=1 -cpu=8 -race; do
	echo "trying $setting"
	go test "$package" -run "^$name\$" -count 200 -failfast "$setting"
done
