// One decoder per block type, shared by both backends. Include this inside a backend's namespace (on the CPU, once
// per instruction set), after casts.hpp, codebooks.hpp and levels.hpp.
//
// `decode(Tag<T>, block, v)` gives the strip of values that starts at value `v` of a block. The backend's block
// reader `B` decides how long a strip is (4, 8 or 16 values; `v` is a multiple of that) and provides:
//
//   B::Codes              a vector of 32-bit words that holds one byte per value, with the integer operators
//   byte, le16, le32(at)  the field at that byte of the block
//   codes(at)             the strip's worth of bytes there
//   doubled(at)           half as many, each twice
//   row, row_scale        for a type that is not flat: which row of its band is read, and that row's own scale
//   B::quads(v, f)        codes from `u32 f(u)`, which gives the 4 values from `u` on
//   B::octets(v, f)       codes from `u64 f(u)`, which gives 8
//   B::spread(flags)      a byte of all zeros or all ones for each of the low bits
//   B::lookup<levels>(x)  each byte of `x` replaced by its level
//
// Before this file, the backend also defines:
//
//   minus(codes, n)       each byte, which is below 128 + n, less `n`
//   plus(codes, n)        each signed byte and `n`, whose sum fits one
//   negate(codes, signs)  each byte, which is not 0, negated where `signs` has ones
//   byte_sums(a, b, c, d) each word with the sum of that word's bytes in `a` as its first byte, in `b` as its second,
//                         and so on; the bytes are below 64
//   as_float(field, bias) `field − bias`, from −128 to 127, as a float
//
// The layout sketches give each field's size in bytes.

#include "kernels/formats/decoders/toolkit.inl"

#include "kernels/formats/decoders/codebook.inl"
#include "kernels/formats/decoders/k_quants.inl"
#include "kernels/formats/decoders/linear.inl"
#include "kernels/formats/decoders/nonlinear.inl"

// These build on those above.
#include "kernels/formats/decoders/shifted.inl"
#include "kernels/formats/decoders/trellis.inl"

#include "kernels/formats/decoders/interleaved.inl"
