#!/bin/sh
# Uses a .deb, and then this repository's last commit, as an outsider would: away from the checkout.
set -eu
repository=$(git rev-parse --show-toplevel)
package=$(realpath "$1")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
model=$repository/samples/tiny.gguf

dpkg-deb --extract "$package" root
dpkg-deb --field "$package" Depends | grep libhwy
root/usr/bin/gguf64 dequantize "$model" --checksum >expected.b3
grep -q '^.SH ARGSORT' root/usr/share/man/man1/gguf64.1
PATH=$PWD/root/usr/bin:$PATH bash -ec '. root/usr/share/bash-completion/completions/gguf64
  COMP_WORDS=(gguf64 copy --per) COMP_CWORD=2; _gguf64 gguf64 --per copy; [[ $COMPREPLY == --permute ]]
  COMP_WORDS=(gguf64 copy "$0" -t tok) COMP_CWORD=4; _gguf64 gguf64 tok -t; [[ $COMPREPLY == token_embd.weight ]]' "$model"

cp -r "$repository/samples/library" user
cmake -S user -B installed -G Ninja -DCMAKE_PREFIX_PATH="$PWD/root/usr"
cmake -S user -B fetched -G Ninja -DCMAKE_BUILD_TYPE=Release -DGGUF64_URL="file://$repository"
for build in installed fetched; do
  cmake --build $build
  $build/largest_weights "$model" token_embd.weight | tee $build.txt
done
cmp installed.txt fetched.txt

git clone --quiet "file://$repository" clone
make -C clone demo
clone/build/gguf64 checksum "$model" --values --check expected.b3
