#!/bin/sh
# Compresses an input with a row's options, and checks that it comes back unchanged.
set -eu
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

case $TWAY_PARAM_INPUT in
  empty) ;;
  small) seq 300 ;;
  large) seq 100000 ;;
esac > "$work/original"

coder=lzma2
[ "$TWAY_PARAM_FORMAT" != lzma ] || coder=lzma1
set -- "--format=$TWAY_PARAM_FORMAT" "--threads=$TWAY_PARAM_THREADS"
[ "$TWAY_PARAM_FILTER" = none ] || set -- "$@" "--$TWAY_PARAM_FILTER"
[ -z "$TWAY_PARAM_CHECK" ] || set -- "$@" "--check=$TWAY_PARAM_CHECK"
search="preset=$TWAY_PARAM_PRESET,mode=$TWAY_PARAM_MODE,mf=$TWAY_PARAM_FINDER"
set -- "$@" "--$coder=$search,lc=$TWAY_PARAM_LC,lp=$TWAY_PARAM_LP,pb=$TWAY_PARAM_PB"

xz --compress "$@" < "$work/original" > "$work/packed"
xz --decompress "$@" < "$work/packed" > "$work/unpacked"
cmp "$work/original" "$work/unpacked"
