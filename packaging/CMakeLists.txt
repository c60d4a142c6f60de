include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gguf64)
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/gguf64)

install(TARGETS gguf64)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME gguf64)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)

add_custom_command(
  OUTPUT gguf64.1
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh $<TARGET_FILE:gguf64> > gguf64.1
  DEPENDS gguf64 manual.sh)
add_custom_target(gguf64_manual ALL DEPENDS gguf64.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gguf64.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

install(TARGETS gguf64_kernels gguf64_core EXPORT gguf64-targets)
include(Headers.cmake)
foreach(header IN LISTS public_headers)
  string(REGEX REPLACE "^src/" "" include_path ${header})
  install(FILES ../${header} DESTINATION ${header_folder} RENAME ${include_path} COMPONENT headers)
endforeach()
install(EXPORT gguf64-targets NAMESPACE gguf64:: DESTINATION ${package_folder})
configure_file(gguf64-config.cmake.in gguf64-config.cmake @ONLY)
write_basic_package_version_file(gguf64-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ../cmake/Dependencies.cmake ../cmake/NewestLibstdcxx.cmake ${CMAKE_CURRENT_BINARY_DIR}/gguf64-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/gguf64-config-version.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The gguf64 authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only programs that link the libraries need these.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev, libhwy-dev, libssl-dev, libutf8proc-dev, libxxhash-dev, pkg-config")
include(CPack)
