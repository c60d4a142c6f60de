#include "kernels/leaders.hpp"

#include "kernels/cpu/simd.hpp"

namespace gguf64 {
namespace {

u64 capacity_for(const SortSpec& spec) { return 2 * spec.keep; }

}  // namespace

Leaders::Leaders(const SortSpec& spec, Type type)
    : spec_(spec), wide_(spec.pair_bytes(type) > sizeof(u64)), words_(allocate_on_host(bytes_for(spec, type))) {}

u64 Leaders::bytes_for(const SortSpec& spec, Type type) {
  return checked_product(capacity_for(spec), spec.pair_bytes(type)).value_or(kMaxSize);
}

std::optional<u64> Leaders::limit_from(u64 index) const {
  if (!bound_) return kNoLimit;
  if (index <= bound_->index) return bound_->key;
  // A tie goes to the earlier index.
  return bound_->key == 0 ? std::nullopt : std::optional(bound_->key - 1);
}

void Leaders::add(std::span<const Ranked> contenders, u64 first_index) {
  auto* words = reinterpret_cast<u64*>(words_.get());
  for (const Ranked& contender : contenders) {
    const u64 index = first_index + contender.index;
    if (wide_) {
      words[2 * held_] = index;
      words[2 * held_ + 1] = contender.key;
    } else {
      words[held_] = contender.key << 32 | index;
    }
    if (++held_ == capacity_for(spec_)) cull();
  }
}

void Leaders::cull() {
  const cpu::Culled culled = cpu::cull_pairs({words_.get(), held_, wide_}, spec_.keep);
  held_ = culled.count;
  bound_ = bound_ ? std::min(*bound_, culled.bound) : culled.bound;
}

void Leaders::finish() {
  cull();
  cpu::sort_pairs({words_.get(), held_, wide_});
}

void Leaders::write_indices(u64 first, u64 count, void* indices) const {
  const auto* words = reinterpret_cast<const u64*>(words_.get());
  for (u64 i = 0; i < count; ++i) {
    const u64 index = wide_ ? words[2 * (first + i)] : low_word(words[first + i]);
    if (spec_.index_type() == Type::I32) {
      static_cast<u32*>(indices)[i] = low_word(index);
    } else {
      static_cast<u64*>(indices)[i] = index;
    }
  }
}

}  // namespace gguf64
