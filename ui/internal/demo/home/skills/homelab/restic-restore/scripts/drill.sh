#!/bin/sh
# Restores one folder to a scratch place and compares it with the live copy.
set -eu

folder=${1:?usage: drill.sh /absolute/folder}
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

restic restore latest --include "$folder" --target "$scratch"
diff -rq "$folder" "$scratch$folder"
echo "the backup of $folder matches"
