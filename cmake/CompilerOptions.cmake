# Results must not depend on the target, so neither compiler may fuse a multiply and an add by itself.
set(cxx_options -ffp-contract=off -Wall -Wextra -Wconversion -Wsign-conversion -Wshadow)
set(cuda_options --fmad=false --expt-relaxed-constexpr -Xcompiler=-Wall,-Wextra,-Wconversion)

if(GGUF64_WERROR)
  list(APPEND cxx_options -Werror)
  list(APPEND cuda_options --Werror=all-warnings)
endif()

if(GGUF64_SANITIZE)
  list(APPEND cxx_options -fsanitize=${GGUF64_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(GGUF64_SANITIZED _GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${GGUF64_SANITIZE})
endif()

if(GGUF64_FUZZERS)
  list(APPEND cxx_options -fsanitize=fuzzer-no-link)
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
