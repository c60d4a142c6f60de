#pragma once

#include <span>

#include "kernels/backend.hpp"
#include "pipeline/view.hpp"

namespace gguf64 {

/// Brings ranges of views from their files into a backend's memory, reading only the bytes that they need.
class Loader {
 public:
  Loader(Backend& backend, u64 window_bytes);

  /// Values [first, first + count) of the view, until the next call: in their stored type unless that would
  /// break up blocks or mix scales. Wait for the backend between calls.
  Values load(const View& view, u64 first, u64 count);

  /// After loading a contiguous range: its stored bytes, on the host.
  [[nodiscard]] std::span<const u8> stored_bytes() const { return stored_; }

  void require_intact() const { reader_.require_intact(); }

  /// The working memory that loading takes for each value.
  static double bytes_per_value(const View& view);

 private:
  Values load_runs(const View& view, std::span<const Layout> boxes);
  std::span<const u8> stage_runs(const View& view, std::span<const Layout> boxes, u64 bytes);
  Values with_factors(const View& view, std::span<const Layout> boxes, const Values& blocks);
  void load_box(const View& view, const Layout& box, u64 most_staged, u8* out);
  void pick(const View& view, const Layout& ascending, u64 most_staged, u8* out);

  Backend& backend_;
  Reader reader_;
  std::span<const u8> stored_;
  bool staged_ = false;
  Scratch staging_;
  Scratch uploaded_;
  Scratch scaled_;
  Scratch picked_;
  Scratch arranged_;
};

}  // namespace gguf64
