#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "text/text.hpp"

namespace gguf64 {

/// The gravest comes first.
enum class Severity : u8 { kError, kWarning, kUnchecked };

/// A kind of finding.
struct Code {
  std::string_view name;
  Severity severity;
  bool operator==(const Code&) const = default;
};

namespace codes {
inline constexpr Code kNotGguf{"not-gguf", Severity::kError};
inline constexpr Code kMalformed{"malformed", Severity::kError};
inline constexpr Code kTruncated{"truncated", Severity::kError};
inline constexpr Code kOverlap{"overlap", Severity::kError};
inline constexpr Code kDuplicateTensor{"duplicate-tensor", Severity::kError};
inline constexpr Code kTrailingData{"trailing-data", Severity::kError};
inline constexpr Code kMissingShard{"missing-shard", Severity::kError};
inline constexpr Code kShardMismatch{"shard-mismatch", Severity::kError};
inline constexpr Code kNonFinite{"non-finite", Severity::kError};
inline constexpr Code kZeroData{"zero-data", Severity::kWarning};
inline constexpr Code kGgmlIncompatible{"ggml-incompatible", Severity::kWarning};
inline constexpr Code kRotated{"rotated", Severity::kWarning};
inline constexpr Code kUnknownType{"unknown-type", Severity::kUnchecked};
inline constexpr Code kLimit{"limit", Severity::kUnchecked};
inline constexpr Code kUnreadable{"unreadable", Severity::kUnchecked};
}  // namespace codes

/// Something wrong with a model, or something in it that cannot be checked.
struct Finding {
  Code code;
  std::string message;  ///< Names the file, the tensor, the cause and what to do about the file.
  std::optional<std::string> tensor{};
  std::optional<u64> count{};  ///< Of values; for missing or surplus data, of bytes.
  std::optional<Shape> first{};
  std::optional<u64> offset{};  ///< In the file.
  bool may_shift_data = false;  ///< Any tensor of the file may be wrong, though each can be read.
  Remedy remedy{};

  [[nodiscard]] Finding with(Remedy suggested) const;
  /// Damage outranks a warning, and that what is merely unknown. Anything outranks nothing.
  [[nodiscard]] bool is_graver_than(const Finding* other) const;

  /// Throws a Refusal that is a DataError if this is an error, and a plain Error otherwise.
  [[noreturn]] void raise() const;
};

/// The part of an exception that came from a finding.
struct Refusal {
  Finding finding;
};

}  // namespace gguf64
