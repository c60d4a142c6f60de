#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "gguf/model.hpp"
#include "io/observer.hpp"

namespace gguf64 {

/// It concerns the activations of an NVFP4 head, and llama.cpp refuses it beside any other.
inline constexpr std::string_view kHeadInputScale = "output.input_scale";

/// Which tensors to work on. A pattern is an exact name if a tensor has it, and a shell glob otherwise.
struct Selection {
  std::vector<std::string> include{};  ///< All, if empty.
  std::vector<std::string> exclude{};
  u64 part = 1;  ///< Which of `parts` groups of about equal size, from 1.
  u64 parts = 1;
  bool may_be_empty = false;  ///< For work that has keys to do without any tensor.

  [[nodiscard]] bool is_everything() const { return include.empty() && exclude.empty() && parts == 1; }
};

/// A selection's patterns, resolved against the names that exist.
class NameFilter {
 public:
  /// Throws UsageError if an including pattern matches none of `names`, or if none is left. Warns of an excluding
  /// pattern that matches none.
  NameFilter(const Selection& selection, const std::vector<std::string_view>& names, const std::string& path,
             Observer& observer = Observer::none());

  [[nodiscard]] bool takes(const std::string& name) const;

 private:
  struct Patterns {
    std::unordered_set<std::string> names;
    std::vector<std::string> globs;

    [[nodiscard]] bool match(const std::string& name) const;
  };

  bool includes_all_;
  Patterns include_;
  Patterns exclude_;
};

std::vector<std::string_view> names_in(const Model& model);

/// The selection's part of the tensors that the filter takes, each with its ingredients, in table order.
Tensors select(const Model& model, const Selection& selection, const NameFilter& filter);
Tensors select(const Model& model, const Selection& selection, Observer& observer = Observer::none());

/// Whether the including patterns leave out any tensor, which `*` does not.
bool is_narrowed(const Model& model, const Selection& selection);

/// The gravest finding that stops the selected tensors from being read, or that may hide some, if there is one.
const Finding* obstacle_to(const Model& model, const Selection& selection, const Tensors& tensors);

/// Whether a converted model is right to lack this tensor: the input scale of a head that the filter takes too.
bool rightly_lacks(const Model& model, const std::string& name, const NameFilter& filter);

/// Warns of damage that may have moved any tensor's data.
void warn_of_shifted_data(const Model& model, Observer& observer);

/// select(), for reading: raises the obstacle, if there is one, and warns of shifted data.
Tensors select_sound(const Model& model, const Selection& selection, Observer& observer = Observer::none());

/// The same, for writing. A copy would hide that its data was shifted, so that is raised too, unless the selection
/// asks for particular tensors.
Tensors select_to_write(const Model& model, const Selection& selection, Observer& observer);

}  // namespace gguf64
