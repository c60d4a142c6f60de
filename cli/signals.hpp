#pragma once

namespace gguf64::cli {

/// Makes an interruption remove unfinished outputs before it ends the process, and turns a closed pipe and a
/// file-size limit into errors. Call it before any thread starts.
void handle_signals();

}  // namespace gguf64::cli
