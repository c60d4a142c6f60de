cmake_minimum_required(VERSION 4.4)
project(largest_weights LANGUAGES CXX)

set(GGUF64_URL "" CACHE STRING "A git URL to build gguf64 from, if it is not installed")
if(GGUF64_URL)
  include(FetchContent)
  FetchContent_Declare(gguf64 GIT_REPOSITORY ${GGUF64_URL} GIT_TAG main)
  FetchContent_MakeAvailable(gguf64)
elseif(NOT TARGET gguf64::core)
  find_package(gguf64 0.1 REQUIRED)
endif()

add_executable(largest_weights largest_weights.cpp)
target_link_libraries(largest_weights PRIVATE gguf64::core)
