// Runs the shared BLAKE3 compression with a leaf in each thread, and a group in each block.
#include "kernels/cuda/kernels.cuh"
#include "kernels/cuda/tiles.cuh"

namespace gguf64::cuda {
namespace {

/// A factor that the compiler cannot see through keeps additions on the multiplier, since XORs and rotations already
/// fill the integer unit.
__constant__ u32 opaque_one = 1;

GGUF64_FN u32 add(u32 a, u32 b) { return a * opaque_one + b; }

template <u32 Bits>
GGUF64_FN u32 rotate_right(u32 word) {
  return __funnelshift_r(word, word, Bits);
}

#include "kernels/hash/compress.inl"

constexpr u32 kThreads = Blake3::kGroupLeaves;
constexpr u32 kLeafValues = Blake3::kLeafBytes / sizeof(float);

/// Joins the block's leaves. Not inlined, since every type's kernel ends with it.
__device__ __noinline__ void fold_group(ChainingValue node, ChainingValue* out) {
  __shared__ std::array<std::array<u32, kThreads>, 8> nodes;
#pragma unroll 1
  for (u32 count = kThreads; count > 1; count /= 2) {
    GGUF64_UNROLL
    for (u32 word = 0; word < 8; ++word) {
      if (threadIdx.x < count) nodes[word][threadIdx.x] = node[word];
    }
    __syncthreads();
    ChainingValue right{};
    GGUF64_UNROLL
    for (u32 word = 0; word < 8; ++word) {
      if (threadIdx.x >= count / 2) break;
      node[word] = nodes[word][2 * threadIdx.x];
      right[word] = nodes[word][2 * threadIdx.x + 1];
    }
    __syncthreads();
    if (threadIdx.x < count / 2) node = parent_of(node, right, 0);
  }
  if (threadIdx.x == 0) Packet<u32, 8>{node}.store(out);
}

/// Hashes the group whose leaves' blocks come from `message(block)`.
template <class MessageOf>
GGUF64_FN void hash_group(u64 group, ChainingValue* out, MessageOf message) {
  const u64 leaf = group * kThreads + threadIdx.x;
  ChainingValue state = initial_state<u32>();
#pragma unroll 1
  for (u32 block = 0; block < kLeafBlocks; ++block) {
    compress(state, message(block), low_word(leaf), low_word(leaf >> 32), kBlockSize, leaf_flags(block, kLeafBlocks));
  }
  fold_group(state, out);
}

__global__ void __launch_bounds__(kThreads)
    hash_bytes(Grid grid, const u8* bytes, u64 first_group, ChainingValue* out) {
  const u8* leaf = bytes + grid.thread() * Blake3::kLeafBytes;
  hash_group(first_group + grid.block(), out + grid.block(),
             [leaf](u32 block) { return Packet<u32, 16>::load(leaf + block * kBlockSize).items; });
}

/// A leaf's values must follow each other in a tile.
constexpr bool fuses_hash(Type type) { return is_quantized(type) && info(type).band_rows == 1; }

/// Even testing for a factor costs the hash up to 6%, so the types that rarely have one do without.
template <Type T>
constexpr bool kFusesFactor = needs_companion(T);

template <Type T>
__global__ void __launch_bounds__(kThreads) hash_values(Grid grid, Values values, u64 first_group, ChainingValue* out) {
  __shared__ StagedTile<T, kThreads * kLeafValues> tile;
  tile.template load<kThreads>(values, grid.block());
  const float factor = kFusesFactor<T> ? values.factor : 1;
  hash_group(first_group + grid.block(), out + grid.block(), [&](u32 block) {
    const FloatStrip<16> strip = read_strip<16, Type::F32>(tile, threadIdx.x * kLeafValues + 16 * block, factor);
    Message<u32> message;
    GGUF64_UNROLL
    for (u32 i = 0; i < 16; ++i) message[i] = __float_as_uint(strip.value[i]);
    if (!strip.tame) {
      bool lost = false;
      GGUF64_UNROLL
      for (u32 i = 0; i < 16; ++i) message[i] = round_to<Type::F32>(strip.value[i], lost);
    }
    return message;
  });
}

__global__ void __launch_bounds__(kThreads) join_groups(Grid grid, const ChainingValue* groups, ChainingValue* out) {
  fold_group(Packet<u32, 8>::load(groups + grid.thread()).items, out + grid.block());
}

template <class Input>
void run_hash(Queue& queue, void (*kernel)(Grid, Input, u64, ChainingValue*), Input input, const Blake3::Cut& cut,
              Blake3& message) {
  // The host joins nodes too slowly for a large message, so each aligned stretch of them is joined here.
  const u64 head = std::min(cut.groups, round_up(cut.first_group, kThreads) - cut.first_group);
  const u64 stretches = (cut.groups - head) / kThreads;
  const u64 tail = head + stretches * kThreads;
  auto* groups = queue.results.reserve<ChainingValue>(cut.groups + stretches);
  queue.launch(kernel, {cut.groups, kThreads}, input, cut.first_group, groups);
  queue.launch(join_groups, {stretches, kThreads}, groups + head, groups + cut.groups);
  queue.synchronize();
  message.add_groups(cut.first_group, {groups, head});
  message.add_groups(cut.first_group + head, {groups + cut.groups, stretches}, kThreads);
  message.add_groups(cut.first_group + tail, {groups + tail, groups + cut.groups});
}

}  // namespace

void hash(Queue& queue, const void* bytes, const Blake3::Cut& cut, Blake3& message) {
  if (!is_aligned(bytes, 16)) {
    const u64 size = cut.groups * Blake3::kGroupBytes;
    u8* aligned = queue.scratch(0).reserve(size);
    check(cudaMemcpyAsync(aligned, bytes, size, cudaMemcpyDefault, queue.stream), "to copy memory");
    bytes = aligned;
  }
  run_hash(queue, hash_bytes, offset_by(bytes, 0), cut, message);
}

bool hash_as_f32(Queue& queue, const Values& values, const Blake3::Cut& cut, Blake3& message) {
  if (!fuses_hash(values.type) || (values.factor != 1 && !needs_companion(values.type))) return false;
  visit_type<fuses_hash>(values.type, [&]<Type T>(Tag<T>) { run_hash(queue, hash_values<T>, values, cut, message); });
  return true;
}

}  // namespace gguf64::cuda
