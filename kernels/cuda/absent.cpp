// Stands in for the CUDA engine in a build without nvcc.
#include "kernels/backend.hpp"
#include "kernels/engine.hpp"

namespace gguf64 {

std::unique_ptr<Engine> make_cuda_engine(u32 /*index*/, void* /*stream*/) {
  throw NoDeviceError("this build has no CUDA support; install the CUDA Toolkit and build again");
}

}  // namespace gguf64
