find_package(benchmark REQUIRED)

add_executable(gguf64_bench ggml.cpp harness.cpp kernels.cpp)
target_link_libraries(gguf64_bench PRIVATE gguf64_reference benchmark::benchmark fmt::fmt ${CMAKE_DL_LIBS})
