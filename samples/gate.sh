#!/bin/sh
# Fails a CI job unless a quantized model is sound, and close to the model that it was made from.
# Usage: gate.sh ORIGINAL.gguf QUANTIZED.gguf [TOLERANCE]
set -eu

gguf64 validate --strict "$2"
gguf64 diff "$1" "$2" --tolerance "${3:-0.1}"
