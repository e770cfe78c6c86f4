#!/bin/sh
# Stands in for a studio's own tool: expands "@include NAME" lines.
# Usage: lore.sh expand INPUT OUTPUT, or lore.sh scan INPUT DEPFILE
set -eu

expand() (
  cd "$(dirname "$1")"
  while IFS= read -r line || [ -n "$line" ]; do
    case $line in
      "@include "*) expand "${line#@include }" ;;
      *) printf '%s\n' "$line" ;;
    esac
  done <"$(basename "$1")"
)

case $1 in
  expand) expand "$2" >"$3" ;;
  scan) sed -n 's/^@include //p' "$2" >"$3" ;;
  *) exit 2 ;;
esac
