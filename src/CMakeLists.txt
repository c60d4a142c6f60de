add_library(
  gguf64_core STATIC
  export/containers.cpp
  export/destination.cpp
  export/export.cpp
  export/file_sink.cpp
  export/hf/architectures.cpp
  export/hf/config.cpp
  export/hf/end_markers.cpp
  export/hf/folder.cpp
  export/hf/merges.cpp
  export/hf/pre_tokenizers.cpp
  export/hf/rope.cpp
  export/hf/source.cpp
  export/hf/tokenizer.cpp
  export/hf/vocabulary.cpp
  export/hf/weights.cpp
  export/recipe.cpp
  export/spared.cpp
  export/text_sink.cpp
  gguf/byte_order.cpp
  gguf/companions.cpp
  gguf/finding.cpp
  gguf/header.cpp
  gguf/metadata.cpp
  gguf/model.cpp
  gguf/other_formats.cpp
  gguf/selection.cpp
  gguf/shards.cpp
  gguf/structure.cpp
  gguf/surplus.cpp
  gguf/tensor.cpp
  inspect/check.cpp
  inspect/check_scope.cpp
  inspect/check_serial.cpp
  inspect/checksum.cpp
  inspect/diff.cpp
  inspect/manifest.cpp
  inspect/serial_hashes.cpp
  inspect/stats.cpp
  inspect/validate.cpp
  inspect/zero_runs.cpp
  io/access.cpp
  io/file_store.cpp
  io/folder.cpp
  io/mapping.cpp
  io/output.cpp
  io/scratch_file.cpp
  io/store.cpp
  io/temporary.cpp
  io/text_file.cpp
  pipeline/capacity.cpp
  pipeline/dispatcher.cpp
  pipeline/evaluator.cpp
  pipeline/execution.cpp
  pipeline/expression.cpp
  pipeline/footprint.cpp
  pipeline/loader.cpp
  pipeline/machine.cpp
  pipeline/plan.cpp
  pipeline/product.cpp
  pipeline/race.cpp
  pipeline/read_plan.cpp
  pipeline/scheduler.cpp
  pipeline/slice.cpp
  pipeline/sorter.cpp
  pipeline/spill.cpp
  pipeline/tiling.cpp
  pipeline/worker.cpp
  text/json.cpp
  text/text.cpp
  text/unicode.cpp)
add_library(gguf64::core ALIAS gguf64_core)
set_target_properties(gguf64_core PROPERTIES EXPORT_NAME core)

target_include_directories(gguf64_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(
  gguf64_core
  PUBLIC gguf64::kernels
  PRIVATE fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> OpenSSL::Crypto PkgConfig::utf8proc
          PkgConfig::xxhash Threads::Threads)
