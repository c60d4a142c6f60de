# For distributions other than Debian and Ubuntu, or without GCC 16. For the GPU, see the README on nvcc.
#   micromamba create -f environment.yml && micromamba activate gguf64
#   cmake --preset default && cmake --build build && ctest --test-dir build
name: gguf64
channels:
  - conda-forge
dependencies:
  - gxx >=16
  - cmake >=4.4
  - ninja
  - pkg-config
  - cli11
  - fmt
  - libhwy
  - libutf8proc
  - nlohmann_json
  - openssl
  - spdlog >=1.12  # Older builds bundle their own fmt.
  - xxhash
  # For the tests.
  - gtest
  - numpy
  - pytest
  - rapidcheck
