// The table in the manual is the one that the code gives. The first command prints a new one.
// RUN: faltung-opt %s --cpu-list-ops -o /dev/null > %t
// RUN: sed -n '/^| On the CPU/,/^$/p' %S/../../../../docs/ops.md | grep . | diff - %t
