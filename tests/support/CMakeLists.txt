# The references and the vectors, which the benchmarks use too.
add_library(gguf64_reference STATIC reference.cpp)
target_link_libraries(gguf64_reference PUBLIC gguf64::core)
target_compile_definitions(gguf64_reference PUBLIC GGUF64_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
