# Sets GGUF64_HAS_CUDA, and chooses the GPUs to compile for unless CMAKE_CUDA_ARCHITECTURES does.
set(GGUF64_HAS_CUDA OFF)
if(GGUF64_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(NOT GGUF64_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "gguf64: building without CUDA")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # "native" is fatal on a machine without a GPU.
  execute_process(COMMAND nvidia-smi -L RESULT_VARIABLE no_gpu OUTPUT_QUIET ERROR_QUIET)
  if(no_gpu)
    set(CMAKE_CUDA_ARCHITECTURES "90-real;75-virtual" CACHE STRING "GPUs to compile for")
  else()
    set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "GPUs to compile for")
  endif()
endif()

enable_language(CUDA)
# nvcc's host compiler is an older GCC, whose libstdc++ must not be linked in place of ours.
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "/gcc/")
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_LIBRARIES EXCLUDE REGEX "/gcc/")
find_package(CUDAToolkit 12 REQUIRED)
set(GGUF64_HAS_CUDA ON)
message(STATUS "gguf64: building with CUDA for ${CMAKE_CUDA_ARCHITECTURES}")
