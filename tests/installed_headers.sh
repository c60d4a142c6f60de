#!/bin/sh
# The installed headers need no others, and the sample compiles with them alone. Takes a build folder and a compiler.
set -eu
prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
cmake --install "$1" --component headers --prefix "$prefix" >/dev/null
find "$prefix" -name '*.hpp' -printf '#include "%p"\n' | cat - samples/library/largest_weights.cpp |
  (cd "$prefix" && "$2" -std=c++20 -fsyntax-only -I include/gguf64 -x c++ -)
