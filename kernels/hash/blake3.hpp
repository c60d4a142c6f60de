#pragma once

#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "kernels/base/integers.hpp"

namespace gguf64 {

using ChainingValue = std::array<u32, 8>;
using Digest = std::array<u8, 32>;

/// The plain BLAKE3 digest of a message that arrives in any order, from any threads.
///
/// BLAKE3 is a tree over 1 KiB leaves. Backends reduce aligned groups of leaves to one chaining value each; only
/// the ragged ends of their parts, and the last group, which may hold the root, come here as bytes.
class Blake3 {
 public:
  static constexpr u32 kLeafBytes = 1024;
  static constexpr u32 kGroupLeaves = 128;
  static constexpr u64 kGroupBytes = u64{kLeafBytes} * kGroupLeaves;

  /// A part of the message as `head` bytes, whole groups, and the bytes from `tail_start` on.
  struct Cut {
    u64 head;
    u64 first_group;
    u64 groups;
    u64 tail_start;
  };

  explicit Blake3(u64 message_bytes);

  static Digest of(std::span<const u8> message);

  [[nodiscard]] u64 size() const { return message_bytes_; }
  [[nodiscard]] Cut cut(u64 offset, u64 size) const;

  // Each byte of the message must be given exactly once.
  /// Each node is the top of `groups_each` groups, a power of two that divides `first_group`.
  void add_groups(u64 first_group, std::span<const ChainingValue> nodes, u64 groups_each = 1);
  void add_bytes(u64 offset, std::span<const u8> bytes);
  /// Takes over all that was given to another hasher of the same message.
  void add(Blake3& part);

  [[nodiscard]] Digest digest() const;

 private:
  struct Subtree {
    u64 groups;
    ChainingValue value;
  };
  struct Fragment {
    u64 start;  ///< In its group.
    std::vector<u8> bytes;
  };
  struct PartialGroup {
    std::vector<Fragment> fragments;
    u64 filled = 0;
  };
  using Forest = std::map<u64, Subtree>;  ///< By first group.

  [[nodiscard]] u64 size_of_group(u64 group) const;
  static void graft(Forest& forest, u64 first_group, Subtree subtree);
  void add_fragment(u64 group, Fragment fragment);
  void add_whole_group(u64 group, std::span<const u8> bytes);

  u64 message_bytes_;
  u64 last_group_;
  std::mutex mutex_;
  u64 received_ = 0;
  Forest forest_;
  std::map<u64, PartialGroup> partial_groups_;
  std::optional<ChainingValue> last_;
};

}  // namespace gguf64
