#!/bin/sh
# Dequantizes a model from the shell, and shows a corner of it.
# Usage: dequantize.sh MODEL.gguf OUT.safetensors
set -eu

gguf64 dequantize "$1" --dtype f16 -o "$2"

echo "The first rows of the embeddings:"
gguf64 dequantize "$1" -t token_embd.weight --slice 0:6,0:3 -o - --format text
