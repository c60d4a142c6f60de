// One step of a radix sort within a block: count a byte of each key, then give each key its stable place.
#pragma once

#include "kernels/cuda/staging.cuh"

namespace gguf64::cuda {

inline constexpr u32 kDigits = 256;
inline constexpr u32 kDigitsPerLane = kDigits / kWarp;

/// The lanes whose digit is the same as this one's.
GGUF64_FN u32 peers_of(u32 digit) {
  u32 peers = kAllLanes;
  GGUF64_UNROLL
  for (u32 bit = 1; bit < kDigits; bit *= 2) {
    // Written in C++, this takes a selection more for each bit.
    u32 alike = 0;
    asm volatile(
        "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
        "  vote.sync.ballot.b32 %0, set, 0xFFFFFFFF; @!set not.b32 %0, %0; }"
        : "=&r"(alike)
        : "r"(digit), "r"(bit));
    peers &= alike;
  }
  return peers;
}

/// Turns each warp's count of each digit into the place where its first such key goes.
GGUF64_FN void place_digits(u32* counts, u32* own_counts, u32* totals) {
  __syncthreads();
  for (u32 digit = threadIdx.x; digit < kDigits; digit += blockDim.x) {
    u32 total = 0;
    for (u32 at = digit; at < blockDim.x / kWarp * kDigits; at += kDigits) {
      const u32 count = counts[at];
      counts[at] = total;
      total += count;
    }
    totals[digit] = total;
  }
  __syncthreads();
  using Digits = Packet<u32, kDigitsPerLane>;
  const u32 lane = threadIdx.x % kWarp;
  const Digits lane_totals = Digits::load(totals + lane * kDigitsPerLane);
  Digits places = Digits::load(own_counts + lane * kDigitsPerLane);
  u32 own = 0;
  GGUF64_UNROLL
  for (u32 i = 0; i < kDigitsPerLane; ++i) {
    places.items[i] += own;
    own += lane_totals.items[i];
  }
  u32 so_far = own;
  GGUF64_UNROLL
  for (u32 distance = 1; distance < kWarp; distance *= 2) {
    const u32 before = __shfl_up_sync(kAllLanes, so_far, distance);
    if (lane >= distance) so_far += before;
  }
  GGUF64_UNROLL
  for (u32& place : places.items) place += so_far - own;
  places.store(own_counts + lane * kDigitsPerLane);
  __syncwarp();
}

/// The place of this lane's key. A warp calls it for its keys in their order.
GGUF64_FN u32 take_place(u32* own_counts, u32 digit) {
  const u32 lane = threadIdx.x % kWarp;
  const u32 peers = peers_of(digit);
  const u32 place = own_counts[digit] + static_cast<u32>(__popc(peers & ((1U << lane) - 1)));
  __syncwarp();
  if (peers >> lane == 1) own_counts[digit] = place + 1;
  __syncwarp();
  return place;
}

}  // namespace gguf64::cuda
