find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_executable(
  gguf64_tests
  core/damage_test.cpp
  core/evaluator_test.cpp
  core/hf_test.cpp
  core/input_test.cpp
  core/pipeline_test.cpp
  core/read_plan_test.cpp
  core/scheduler_test.cpp
  kernels/argsort_test.cpp
  kernels/bands_test.cpp
  kernels/convert_test.cpp
  kernels/copy_test.cpp
  kernels/factor_test.cpp
  kernels/hash_test.cpp
  kernels/reduce_test.cpp
  kernels/sparse_test.cpp
  support/backend_test.cpp
  support/property.cpp)
target_link_libraries(gguf64_tests PRIVATE gguf64_reference GTest::gtest_main rapidcheck fmt::fmt nlohmann_json::nlohmann_json)
# Tests spend their time in the libraries, so optimizing them would only slow the build.
target_compile_options(gguf64_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0 -Wno-sign-compare>)
# RapidCheck uses std::aligned_storage, which C++23 deprecates, and Clang says so even of a system header.
target_compile_options(gguf64_tests PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>)
if(GGUF64_HAS_CUDA)
  target_sources(gguf64_tests PRIVATE kernels/huge_checks.cu kernels/huge_test.cpp)
endif()

add_test(NAME libraries COMMAND gguf64_tests --gtest_brief=1)

# Debian's pytest is on its own Python, which need not be the first on the PATH.
find_program(GGUF64_PYTEST NAMES pytest-3 pytest DOC "A pytest whose Python has NumPy")
add_test(NAME program COMMAND ${GGUF64_PYTEST} tests/cli -q -m "not huge" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set(environment GGUF64=$<TARGET_FILE:gguf64>)
if(GGUF64_SANITIZE)
  list(APPEND environment GGUF64_SANITIZED=1 TSAN_OPTIONS=atexit_sleep_ms=0) # Or every run would take a second.
endif()
set_tests_properties(program PROPERTIES ENVIRONMENT "${environment}")

if(PROJECT_IS_TOP_LEVEL)
  add_test(NAME headers COMMAND tests/installed_headers.sh ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()

add_subdirectory(../samples/library library)

if(GGUF64_FUZZERS)
  foreach(name header manifest view)
    add_executable(fuzz_${name} fuzz/${name}.cpp)
    target_link_libraries(fuzz_${name} PRIVATE gguf64::core)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
