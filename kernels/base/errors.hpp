#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace gguf64 {

/// Something that the caller could ask for instead. The advice suits any caller; one that has names of its own for
/// these things, such as flags, tells the remedies apart and words them itself.
struct Remedy {
  std::string_view advice;

  bool operator==(const Remedy&) const = default;
  [[nodiscard]] std::string after(const std::string& cause) const {
    return advice.empty() ? cause : cause + "; " + std::string(advice);
  }
};

/// The base of everything the libraries throw. Thrown as it is, it means that no verdict was reached: a file
/// could not be read or written, or the input is beyond what gguf64 knows.
class Error : public std::runtime_error {
 public:
  /// what() gives the cause, and then the advice.
  explicit Error(const std::string& cause, Remedy remedy = {})
      : std::runtime_error(remedy.after(cause)), cause_(cause), remedy_(remedy) {}

  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] Remedy remedy() const { return remedy_; }

 private:
  std::string cause_;
  Remedy remedy_;
};

/// The data is at fault: not GGUF, damaged, or not representable in the type asked for.
struct DataError : Error {
  using Error::Error;
};

/// The request is at fault.
struct UsageError : Error {
  using Error::Error;
};

/// A GPU is missing, unusable, or has failed.
struct DeviceError : Error {
  using Error::Error;
};

}  // namespace gguf64
