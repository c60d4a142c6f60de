find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_executable(
  gguf64_tests
  kernels/argsort_test.cpp
  kernels/convert_test.cpp
  kernels/copy_test.cpp
  kernels/hash_test.cpp
  kernels/reduce_test.cpp
  kernels/sparse_test.cpp
  support/backend_test.cpp
  support/property.cpp)
target_link_libraries(gguf64_tests PRIVATE gguf64_reference GTest::gtest_main rapidcheck)
# Tests spend their time in the libraries, so optimizing them would only slow the build.
target_compile_options(gguf64_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0 -Wno-sign-compare>)
if(GGUF64_HAS_CUDA)
  target_sources(gguf64_tests PRIVATE kernels/huge_checks.cu kernels/huge_test.cpp)
endif()

add_test(NAME libraries COMMAND gguf64_tests --gtest_brief=1)
