#include <sys/mman.h>

#include <cstdlib>
#include <string>

#include "kernels/backend.hpp"
#include "kernels/cuda/kernels.cuh"

namespace gguf64 {
namespace cuda {
namespace {

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

void require_device(u32 index) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) throw NoDeviceError("no NVIDIA driver is installed");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorNoDevice) throw NoDeviceError("no CUDA device is visible");
  if (status == cudaErrorInsufficientDriver) {
    throw DeviceError("the NVIDIA driver supports CUDA " + version_text(driver) + ", but this build needs " +
                      version_text(CUDART_VERSION) + "; update the driver (CUDA 13 needs 580 or later)");
  }
  check(status, "to start");
  if (index >= narrow<u32>(count)) {
    throw DeviceError("there is no cuda:" + std::to_string(index) +
                      "; the last GPU is cuda:" + std::to_string(count - 1));
  }
}

/// Huge pages, touched before the driver takes its lock, are quicker to pin and to fill than cudaHostAlloc's.
Buffer allocate_staging(u64 bytes) {
  constexpr u64 kHugePage = 2 * kMiB;
  if (bytes < kHugePage / 2) return allocate_pinned(bytes);
  bytes = round_up(bytes, kHugePage);
  Buffer pages(static_cast<u8*>(std::aligned_alloc(kHugePage, bytes)), std::free);
  if (!pages) throw std::bad_alloc();
  madvise(pages.get(), bytes, MADV_HUGEPAGE);
  std::memset(pages.get(), 0, bytes);
  check(cudaHostRegister(pages.get(), bytes, cudaHostRegisterPortable), "to pin host memory");
  return {pages.release(), [](void* memory) {
            cudaHostUnregister(memory);
            std::free(memory);
          }};
}

__global__ void probe() {}

class CudaEngine final : public Engine {
 public:
  CudaEngine(u32 index, void* stream) : index_(index) {
    require_device(index);
    CudaEngine::activate();
    cudaFuncAttributes attributes{};
    const cudaError_t status = cudaFuncGetAttributes(&attributes, probe);
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
        status == cudaErrorJitCompilationDisabled) {
      cudaGetLastError();
      const u32 capability =
          10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
      throw DeviceError("this build has no code for " + CudaEngine::name() +
                        "; build with -DCMAKE_CUDA_ARCHITECTURES=" + std::to_string(capability));
    }
    check(status, "to load its kernels");

    lost_ = allocate_pinned(sizeof(u32));
    queue_.lost = reinterpret_cast<u32*>(lost_.get());
    *queue_.lost = 0;
    queue_.multiprocessors = attribute(cudaDevAttrMultiProcessorCount);
    queue_.max_shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    queue_.stream = static_cast<cudaStream_t>(stream);
    if (stream == nullptr) {
      check(cudaStreamCreate(&queue_.stream), "to create a stream");
      own_stream_.reset(queue_.stream);
    }
  }

  [[nodiscard]] std::string name() const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, narrow<int>(index_)), "to describe the GPU");
    return "cuda:" + std::to_string(index_) + " (" + properties.name + ")";
  }
  [[nodiscard]] bool is_host() const override { return false; }
  [[nodiscard]] u64 batch_values() const override { return 16 * kMiB; }
  [[nodiscard]] Allocator memory() const override { return allocate_on_device; }
  [[nodiscard]] Allocator staging_memory() const override { return allocate_staging; }

  [[nodiscard]] u64 free_memory() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "to measure free memory");
    return free;
  }

  void activate() override { check(cudaSetDevice(narrow<int>(index_)), "to open the GPU"); }

  void transfer(void* to, const void* from, u64 bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, queue_.stream), "to copy memory");
  }

  bool finish() override {
    queue_.synchronize();
    return std::exchange(*queue_.lost, 0) != 0;
  }

  void decode(const Values& values, Type to, void* out) override { cuda::decode(queue_, values, to, out); }
  void cast(const Values& values, Type to, void* out) override { cuda::cast(queue_, values, to, out); }
  void encode(const Values& values, Type to, void* out) override { cuda::encode(queue_, values, to, out); }
  void add(float* values, u64 count, float addend) override { cuda::add(queue_, values, count, addend); }

  void gather(const Values& values, const Layout& layout, void* out) override {
    cuda::gather(queue_, values, layout, values.type, out);
  }

  bool gather_as(const Values& values, const Layout& layout, Type to, void* out) override {
    if (!is_float(values.type) || !is_float(to)) return false;
    cuda::gather(queue_, values, layout, to, out);
    return true;
  }

  void argsort(const Values& values, const SortSpec& spec, void* indices) override {
    cuda::argsort(queue_, values, spec, indices);
  }

  std::vector<Ranked> contenders(const Values& row, const SortSpec& spec, u64 limit) override {
    return cuda::contenders(queue_, row, spec, limit);
  }

  void hash(const void* bytes, const Blake3::Cut& cut, Blake3& message) override {
    cuda::hash(queue_, bytes, cut, message);
  }

  bool hash_as_f32(const Values& values, const Blake3::Cut& cut, Blake3& message) override {
    return cuda::hash_as_f32(queue_, values, cut, message);
  }

  Summary summarize(const Values& values) override { return survey(queue_, values).first; }
  Tally find_non_finite(const Values& values) override { return survey(queue_, values).second; }
  Difference compare(const Values& a, const Values& b) override { return cuda::compare(queue_, a, b); }
  void count_bins(const Values& values, Histogram& histogram) override { cuda::count_bins(queue_, values, histogram); }

 private:
  [[nodiscard]] u32 attribute(cudaDeviceAttr which) const {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, narrow<int>(index_)), "to describe the GPU");
    return narrow<u32>(value);
  }

  u32 index_;
  std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> own_stream_{nullptr, cudaStreamDestroy};
  Buffer lost_{nullptr, nullptr};
  Queue queue_;
};

}  // namespace

Buffer allocate_on_device(u64 bytes) {
  void* data = nullptr;
  check(cudaMalloc(&data, bytes),
        ("to allocate " + std::to_string(divide_up(bytes, kMiB)) + " MiB on the GPU").c_str());
  return {static_cast<u8*>(data), [](void* memory) { cudaFree(memory); }};
}

Buffer allocate_pinned(u64 bytes) {
  void* data = nullptr;
  check(cudaHostAlloc(&data, bytes, cudaHostAllocPortable), "to pin host memory");
  return {static_cast<u8*>(data), [](void* memory) { cudaFreeHost(memory); }};
}

}  // namespace cuda

std::unique_ptr<Engine> make_cuda_engine(u32 index, void* stream) {
  return std::make_unique<cuda::CudaEngine>(index, stream);
}

}  // namespace gguf64
