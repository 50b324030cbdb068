#!/bin/sh
# Prints a header that lists the functions which the filters under the folder $1 declare with the
# macros GC_$2, GC_$3 and so on: see parts/map.h and parts/loop.h.
set -eu
export LC_ALL=C
cd "$1"
shift

printf '/* Made by engine/list-functions.sh. */\n#pragma once\n\n'
for macro; do
  grep -l "^GC_$macro(" engine/filters/*.h engine/filters/*/*.h | sed 's/.*/#include "&"/'
  printf '\n#define GC_EACH_%s(X)' "$macro"
  sed -n "s/^GC_$macro\((.*)\);.*/ X\1/p" engine/filters/*.h engine/filters/*/*.h | tr -d '\n'
  printf '\n\n'
done
