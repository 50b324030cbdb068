#!/bin/sh
# Prints the header that lists every GC_MAP and GC_POINT of the filters under the folder $1: see parts/map.h.
set -eu
export LC_ALL=C
cd "$1"

printf '/* Made by engine/list-maps.sh. */\n#pragma once\n\n'
grep -lE '^GC_(MAP|POINT)\(' engine/filters/*.h engine/filters/*/*.h | sed 's/.*/#include "&"/'
printf '\n#define GC_EACH_MAP(X)'
sed -n 's/^GC_MAP\((.*)\);.*/ X\1/p' engine/filters/*.h engine/filters/*/*.h | tr -d '\n'
printf '\n#define GC_EACH_POINT(X)'
sed -n 's/^GC_POINT\((.*)\);.*/ X\1/p' engine/filters/*.h engine/filters/*/*.h | tr -d '\n'
echo
