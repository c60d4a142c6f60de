cmake_minimum_required(VERSION 4.4)
project(
  gguf64
  VERSION 0.1.0
  DESCRIPTION "Dequantize, check and compare GGUF models on the GPU or the CPU"
  LANGUAGES CXX)

option(GGUF64_CUDA "Build the CUDA backend if nvcc is found" ON)
option(GGUF64_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GGUF64_BENCHMARKS "Build the benchmarks" OFF)
option(GGUF64_FUZZERS "Build the fuzzers (needs Clang)" OFF)
option(GGUF64_WERROR "Treat warnings as errors" OFF)
set(GGUF64_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "gguf64 needs GCC 16, not ${CMAKE_CXX_COMPILER_VERSION}. Delete ${CMAKE_BINARY_DIR}, which keeps "
                      "the old choice, and name the compiler in CXX. environment.yml gets it from conda.")
endif()
# nvcc stops at C++20, and so do the headers that it reads and those that are installed.
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
find_package(nlohmann_json 3.11 REQUIRED)
include(cmake/Cuda.cmake)
include(cmake/CompilerOptions.cmake)

add_subdirectory(kernels)
add_subdirectory(src)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(cli)
  add_subdirectory(packaging)
endif()

if(GGUF64_TESTS OR GGUF64_BENCHMARKS)
  add_subdirectory(tests/support)
endif()
if(GGUF64_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(GGUF64_BENCHMARKS)
  add_subdirectory(bench)
endif()
