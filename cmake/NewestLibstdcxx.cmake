# nvcc's host compiler is an older GCC, whose libstdc++ must not be linked in place of the C++ compiler's.
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "/gcc/")
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_LIBRARIES EXCLUDE REGEX "/gcc/")
