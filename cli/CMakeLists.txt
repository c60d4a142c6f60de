find_package(CLI11 2.1 REQUIRED)
find_package(spdlog REQUIRED)

add_executable(
  gguf64
  advice.cpp
  arguments.cpp
  checksum.cpp
  console.cpp
  diff.cpp
  export.cpp
  info.cpp
  json_report.cpp
  main.cpp
  option_values.cpp
  plots.cpp
  signals.cpp
  stats.cpp
  table.cpp
  terminal.cpp
  validate.cpp
  value_text.cpp)
target_link_libraries(gguf64 PRIVATE gguf64::core CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json spdlog::spdlog)
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_DEFINITIONS GGUF64_VERSION="${PROJECT_VERSION}"
                                                     COMPILE_OPTIONS -O1)
