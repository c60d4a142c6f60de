// Judges what a header says against the size of its file.
#pragma once

#include <initializer_list>
#include <vector>

#include "gguf/header.hpp"
#include "gguf/surplus.hpp"

namespace gguf64 {

/// Adds a finding that stops these tensors from being read. Damage outranks what is merely unknown.
void add_fault(std::vector<Finding>& findings, Finding finding, std::initializer_list<Tensor*> tensors);

/// Gives each tensor its file, type and size, and adds what is wrong, or what ggml would refuse.
Surplus check_structure(const Store& file, Header& header, std::vector<Finding>& findings);

}  // namespace gguf64
