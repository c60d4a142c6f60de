#pragma once

#include <cstdlib>
#include <string_view>

#include "kernels/base/errors.hpp"

namespace gguf64::fuzz {

inline void require(bool condition) {
  if (!condition) std::abort();
}

/// A refusal is fine, if it is one of the library's own and is meant for users.
template <class Action>
bool succeeds(Action action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    require(!std::string_view(error.what()).starts_with("internal error"));
    return false;
  }
}

}  // namespace gguf64::fuzz
