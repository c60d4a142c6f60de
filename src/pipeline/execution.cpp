#include "pipeline/execution.hpp"

#include "text/text.hpp"

namespace gguf64 {

Device Device::parse(std::string_view text) {
  const std::string name = lower_case(text);
  if (name == "auto") return {Kind::kAuto};
  if (name == "cpu") return {Kind::kCpu};
  if (name == "cuda") return {Kind::kCuda};
  const auto index = name.starts_with("cuda:") ? parse_unsigned(name.substr(5)) : std::nullopt;
  if (index && std::in_range<i32>(*index)) return {Kind::kCuda, narrow<u32>(*index)};
  throw UsageError("'" + std::string(text) + "' is not a device; use auto, cpu, cuda or cuda:N");
}

}  // namespace gguf64
