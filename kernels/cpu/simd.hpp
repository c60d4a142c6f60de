// The CPU's kernels. Each runs the version compiled for the instruction set in use. Engine gives their contracts;
// those that return bool say whether a value was lost, unless they say otherwise.
#pragma once

#include <span>

#include "kernels/buffer.hpp"
#include "kernels/hash/blake3.hpp"
#include "kernels/layout.hpp"
#include "kernels/values.hpp"

namespace gguf64::cpu {

/// Values are decoded into a tile that stays in L1, which the other kernels then read.
inline constexpr u64 kTileValues = 2048;

/// Block types to F32.
void decode_blocks(const Values& blocks, float* out);
/// Block types to F16 or BF16. It says false, and leaves `out` unspecified, for anything unusual.
bool try_narrow_blocks(const Values& blocks, Type to, void* out);
Tally find_non_finite_in_blocks(const Values& blocks);

/// Float32 values to a float type.
bool decode(const Values& values, Type to, void* out);
bool encode(const Values& values, Type to, void* out);
void gather(const Values& values, const Layout& layout, void* out);
void argsort(const Values& values, const SortSpec& spec, void* indices, Scratch& scratch);
std::vector<Ranked> contenders(const Values& row, const SortSpec& spec, u64 limit, Scratch& scratch);

/// Keys with their indices: each key above its index in one word, or if `wide` in the word after it.
struct Pairs {
  void* words;
  u64 count;
  bool wide;
};
void sort_pairs(Pairs pairs);

/// Moves the best `keep`, and perhaps a few more, to the front.
struct Culled {
  u64 count;
  Ranked bound;  ///< None of them is worse.
};
Culled cull_pairs(Pairs pairs, u64 keep);

Summary summarize(const Values& values);
Tally find_non_finite_in_floats(const Values& floats);
Difference compare(const Values& a, const Values& b);
void count_bins(const Values& floats, Histogram& histogram);

/// Up to a group of bytes.
ChainingValue hash_group(std::span<const u8> bytes, u64 group, bool is_root);
/// The top of the subtree over these neighbours.
ChainingValue hash_parents(std::span<const ChainingValue> nodes);
ChainingValue hash_parent(const ChainingValue& left, const ChainingValue& right, bool is_root);

}  // namespace gguf64::cpu
