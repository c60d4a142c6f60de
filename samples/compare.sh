#!/bin/sh
# Checks that another machine has the same model. Only the manifest travels.
# Usage: compare.sh LOCAL.gguf REMOTE.gguf [ssh HOST]
set -eu

here=$1
there=$2
shift 2
"$@" gguf64 checksum "$there" --metadata | gguf64 checksum "$here" --check -
