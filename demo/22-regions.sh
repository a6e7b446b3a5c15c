#!/usr/bin/env bash
say "TAKT_REGION names a block of code. takt regions times every call, and draws a timeline."
show cc -O2 "$ROOT/examples/regions.c" -I"$ROOT/include" "$ROOT/build/release/lib/libtakt.a" \
	-o regions
show takt regions --trace regions-trace.json -- ./regions
