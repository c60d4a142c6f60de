#pragma once

#include <stdexcept>

namespace gguf64 {

/// The base of everything the libraries throw. Thrown as it is, it means that no verdict was reached: a file
/// could not be read or written, or the input is beyond what gguf64 knows.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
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
