#pragma once

#include <string>

#include "gguf/finding.hpp"

namespace gguf64::cli {

// The cause, and then the remedy in terms of flags.
std::string message_of(const Error& error);
std::string message_of(const Finding& finding);

}  // namespace gguf64::cli
