// Runs the shared BLAKE3 compression with a leaf, or a parent, in each lane.
#include <algorithm>
#include <cstring>
#include <vector>

#include "kernels/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/hash.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gguf64::cpu::HWY_NAMESPACE {
namespace {

#include "kernels/cpu/vectors.inl"

using Words = Vector<u32, kLanes>;

template <u32 Bytes, u32... Byte>
HWY_INLINE Words rotate_bytes(Words words, std::integer_sequence<u32, Byte...> /*bytes*/) {
  const auto bytes = same_bits<Vector<u8, sizeof(Words)>>(words);
  return same_bits<Words>(__builtin_shufflevector(bytes, bytes, (Byte / 4 * 4 + (Byte + Bytes) % 4)...));
}

template <u32 Bits, class Word>
HWY_INLINE Word rotate_right(Word word) {
  if constexpr (HWY_TARGET == HWY_AVX2 && Bits % 8 == 0 && sizeof(Word) > 4) {  // It has no rotation of its own.
    return rotate_bytes<Bits / 8>(word, std::make_integer_sequence<u32, sizeof(Word)>{});
  } else {
    return word >> Bits | word << (32 - Bits);
  }
}

template <class Word>
HWY_INLINE Word add(Word a, Word b) {
  return a + b;
}

#include "kernels/hash/compress.inl"

/// Hashes `count` neighbouring leaves from `first_leaf` on, or with one block each, parents. `out` may be `data`.
void hash_nodes(const u8* data, u64 count, u32 blocks, u64 first_leaf, ChainingValue* out) {
  const u64 node_bytes = u64{blocks} * kBlockSize;
  for (u64 first = 0; first < count; first += kLanes, data += kLanes * node_bytes) {
    const u64 lanes = std::min<u64>(kLanes, count - first);
    std::array<const u8*, kLanes> nodes{};
    Words counter_low{};
    Words counter_high{};
    for (u32 lane = 0; lane < kLanes; ++lane) {
      nodes[lane] = data + std::min<u64>(lane, lanes - 1) * node_bytes;
      const u64 counter = blocks == 1 ? 0 : first_leaf + first + lane;
      counter_low[lane] = low_word(counter);
      counter_high[lane] = low_word(counter >> 32);
    }
    State<Words> state = initial_state<Words>();
    for (u32 block = 0; block < blocks; ++block) {
      // The lanes' strides defeat the hardware's prefetcher, so fetch the next leaves, in order.
      GGUF64_UNROLL
      for (u64 line = 0; line < kLanes; ++line)
        __builtin_prefetch(data + kLanes * node_bytes + (u64{block} * kLanes + line) * 64);
      const auto message = load_columns<Words, 16>([&](u32 lane) { return nodes[lane] + u64{block} * kBlockSize; });
      compress(state, message, counter_low, counter_high, kBlockSize,
               blocks == 1 ? kParent : leaf_flags(block, blocks));
    }
    for (u64 lane = 0; lane < lanes; ++lane) {
      for (u32 word = 0; word < 8; ++word) out[first + lane][word] = state[word][lane];
    }
  }
}

ChainingValue hash_leaf(std::span<const u8> bytes, u64 leaf, u32 last_flags) {
  const u32 blocks = std::max(1U, narrow<u32>(divide_up(bytes.size(), kBlockSize)));
  ChainingValue state = initial_state<u32>();
  for (u32 block = 0; block < blocks; ++block) {
    const u32 size = narrow<u32>(std::min<u64>(kBlockSize, bytes.size()));
    Message<u32> message{};
    std::ranges::copy(bytes.first(size), static_cast<u8*>(static_cast<void*>(message.data())));
    bytes = bytes.subspan(size);
    compress(state, message, low_word(leaf), low_word(leaf >> 32), size,
             leaf_flags(block, blocks) | (bytes.empty() ? last_flags : 0));
  }
  return state;
}

ChainingValue hash_parent(const ChainingValue& left, const ChainingValue& right, bool is_root) {
  return parent_of<u32>(left, right, is_root ? kRoot : 0);
}

/// Joins pairs in place, level by level; a node without a partner moves up as it is.
ChainingValue fold(ChainingValue* nodes, u64 count, bool is_root) {
  for (; count > 2; count = divide_up(count, 2)) {
    hash_nodes(offset_by(nodes, 0), count / 2, 1, 0, nodes);
    if (count % 2 == 1) nodes[count / 2] = nodes[count - 1];
  }
  return count == 1 ? nodes[0] : hash_parent(nodes[0], nodes[1], is_root);
}

ChainingValue hash_parents(std::span<const ChainingValue> nodes) {
  std::vector<ChainingValue> level(nodes.begin(), nodes.end());
  return fold(level.data(), level.size(), false);
}

ChainingValue hash_group(std::span<const u8> bytes, u64 group, bool is_root) {
  const u64 first_leaf = group * Blake3::kGroupLeaves;
  if (bytes.size() <= Blake3::kLeafBytes) return hash_leaf(bytes, first_leaf, is_root ? kRoot : 0);
  std::array<ChainingValue, Blake3::kGroupLeaves> leaves;
  const u64 whole = bytes.size() / Blake3::kLeafBytes;
  hash_nodes(bytes.data(), whole, kLeafBlocks, first_leaf, leaves.data());
  const auto rest = bytes.subspan(whole * Blake3::kLeafBytes);
  if (!rest.empty()) leaves[whole] = hash_leaf(rest, first_leaf + whole, 0);
  return fold(leaves.data(), whole + (rest.empty() ? 0 : 1), is_root);
}

}  // namespace
}  // namespace gguf64::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gguf64::cpu {

HWY_EXPORT(hash_group);
HWY_EXPORT(hash_parents);
HWY_EXPORT(hash_parent);

ChainingValue hash_group(std::span<const u8> bytes, u64 group, bool is_root) {
  return HWY_DYNAMIC_DISPATCH(hash_group)(bytes, group, is_root);
}

ChainingValue hash_parents(std::span<const ChainingValue> nodes) { return HWY_DYNAMIC_DISPATCH(hash_parents)(nodes); }

ChainingValue hash_parent(const ChainingValue& left, const ChainingValue& right, bool is_root) {
  return HWY_DYNAMIC_DISPATCH(hash_parent)(left, right, is_root);
}

}  // namespace gguf64::cpu
#endif
