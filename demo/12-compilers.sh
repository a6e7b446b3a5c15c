#!/usr/bin/env bash
say "Which compiler makes the faster code, and where? Build one program with both, and record each."
for compiler in gcc clang; do
	show "$compiler" -O2 -g -o "blur-$compiler" "$ROOT/examples/blur.c"
	show takt record -o "$compiler.data" -- "./blur-$compiler"
done

say "By function, in time and not in shares:"
show takt diff gcc.data clang.data

say "The hot function by loop, line and instruction:"
show takt diff --symbol blur gcc.data clang.data
