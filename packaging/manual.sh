#!/bin/sh
# Prints the man page of the given program from its --help, so that the two cannot drift apart.
set -eu
program=$1

verbatim() {
  printf '.nf\n'
  "$program" "$@" --help | cat -s | sed 's/\\/\\e/g; s/-/\\-/g; s/^/\\\&/'
  printf '.fi\n'
}

cat <<END
.TH GGUF64 1 "" "$("$program" --version)"
.SH NAME
gguf64 \\- dequantize, check and compare GGUF models on the GPU or the CPU
.SH DESCRIPTION
END
verbatim
for command in $("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
  echo ".SH $(echo "$command" | tr a-z A-Z)"
  verbatim "$command"
done
cat <<END
.SH ENVIRONMENT
.TP
.B GGUF64_DEVICE
The default of \\-\\-device.
.TP
.B GGUF64_SIMD
An instruction set to use in place of the best: AVX\\-512, AVX2 or portable.
.TP
.B NO_COLOR
Turns colour off.
.SH SEE ALSO
The full manual, in share/doc/gguf64 beside the program's folder.
END
