#!/bin/sh
# Measures Emberlink across an emulated radio link. See --help and docs/proving-ground.md.
set -eu

root=$(CDPATH='' cd -- "$(dirname -- "$(readlink -f -- "$0")")/.." && pwd)
loader=$root/node_modules/tsx/dist/loader.mjs

if ! command -v node >/dev/null; then
  echo "link.sh: node is not on PATH. Under sudo, keep yours: sudo env \"PATH=\$PATH\" $0 $*" >&2
  exit 1
fi
if [ ! -f "$loader" ]; then
  echo "link.sh: the dependencies are missing. Run npm ci in $root first." >&2
  exit 1
fi

# The loader and not the tsx command, which kills a child that is slow to take Ctrl-C and would cut the cleanup short.
exec node --import "$loader" "$root/bench/link.ts" "$@"
