#!/bin/sh
# Prints a model's manifest from N processes. Add --sshlogin to PARALLEL to spread them over machines.
# Usage: in_parts.sh MODEL.gguf N
set -eu

seq "$2" | parallel --halt now,fail=1 --quote gguf64 checksum "$1" --metadata --part "{}/$2"
