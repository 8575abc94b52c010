#!/bin/sh
# Stands in for the compiler of Tenstorrent's sfpi toolchain. The mock device builds each kernel and
# runs none, so every object is empty and every link gives the same small program. It is called for
# each core's kernel, and is a shell script so that it starts quickly.
here=${0%/*}
links=true
while [ $# -gt 0 ]; do
  case $1 in
  --version) exec cat "$here/version" ;;
  -c | -x) links=false ;;
  -o) output=$2 ;;
  -MF) dependencies=$2 ;;
  esac
  shift
done
if [ -n "$dependencies" ]; then echo "$output: $here/version" >"$dependencies"; fi
if $links; then exec cp "$here/kernel.elf" "$output"; fi
: >"$output"
