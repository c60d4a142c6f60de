add_library(
  gguf64_kernels STATIC
  backend.cpp
  buffer.cpp
  layout.cpp
  leaders.cpp
  values.cpp
  cpu/argsort.cpp
  cpu/blocks.cpp
  cpu/encode.cpp
  cpu/engine.cpp
  cpu/exact.cpp
  cpu/floats.cpp
  cpu/gather.cpp
  cpu/hash.cpp
  cpu/narrow_blocks.cpp
  cpu/reduce.cpp
  formats/types.cpp
  hash/blake3.cpp)
add_library(gguf64::kernels ALIAS gguf64_kernels)
set_target_properties(gguf64_kernels PROPERTIES EXPORT_NAME kernels)

target_compile_features(gguf64_kernels PUBLIC cxx_std_20)
target_include_directories(gguf64_kernels PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                                 $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/gguf64>)
target_link_libraries(gguf64_kernels PRIVATE hwy::hwy hwy::hwy_contrib Threads::Threads)

# Each target multiplies the build time. AVX-512, AVX2, NEON and the portable one are enough.
target_compile_definitions(gguf64_kernels PRIVATE
  "HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR)")

# Nothing reads floating-point exception flags, and keeping them would stop GCC from vectorizing selections.
set_source_files_properties(cpu/reduce.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

if(GGUF64_HAS_CUDA)
  target_sources(
    gguf64_kernels
    PRIVATE cuda/argsort.cu
            cuda/convert.cu
            cuda/encode.cu
            cuda/engine.cu
            cuda/gather.cu
            cuda/hash.cu
            cuda/reduce.cu
            cuda/sort_blocks.cu
            cuda/sort_device.cu
            cuda/sort_merges.cu
            cuda/sort_scatter.cu
            cuda/sort_warps.cu)
  # A program that links this library need not enable CUDA as a language.
  set_target_properties(gguf64_kernels PROPERTIES CUDA_RUNTIME_LIBRARY None)
  target_link_libraries(gguf64_kernels PRIVATE CUDA::cudart_static)
else()
  target_sources(gguf64_kernels PRIVATE cuda/absent.cpp)
endif()
