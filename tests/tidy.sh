#!/bin/sh
# Runs clang-tidy on every source file, with the commands of the given build folder.
set -eu
build=$1
jobs=$(nproc)

git ls-files '*.cpp' | xargs -P "$jobs" -n 1 clang-tidy-22 --quiet -p "$build" --extra-arg=-w --extra-arg=-fno-caret-diagnostics

# Clang cannot read nvcc's commands, and lacks one intrinsic.
nvcc=$(sed -n 's/^CMAKE_CUDA_COMPILER:[A-Z]*=//p' "$build/CMakeCache.txt")
[ -x "$nvcc" ] || { echo "no nvcc: the CUDA files were not checked"; exit 0; }
cuda=$(dirname "$(dirname "$(realpath "$nvcc")")")
echo 'template <class T> __device__ void __stwb(T*, T);' >"$build/intrinsics.h"
git ls-files '*.cu' | xargs -P "$jobs" -I {} clang-tidy-22 --quiet {} -- -x cuda --cuda-host-only --cuda-path="$cuda" \
  --cuda-gpu-arch=sm_90 -std=c++20 -w -fno-caret-diagnostics -I . -include "$build/intrinsics.h" -isystem "$cuda/include/cccl"
