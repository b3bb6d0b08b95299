#!/usr/bin/env bash
# is_current.sh GENERATOR PAGE: fails unless the page is what the generator prints.
set -euo pipefail

if ! "$1" | diff --unified "$2" -; then
  echo "$2 is out of date. Run: tools/bazel run //${1%/*}:${1##*/} >$2"
  exit 1
fi
