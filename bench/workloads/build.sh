#!/usr/bin/env bash
# A parallel build: part of takt, one compiler for each file.
set -euo pipefail
cd "$(dirname "$0")/../.."
printf '%s\0' lib/*.c src/{base,perfdata,analysis}/*.c |
	xargs -0 -n 1 -P 4 cc -O2 -g -w -D_GNU_SOURCE -I. -Iinclude -Isrc -I/usr/include/traceevent \
		-c -o /dev/null
