#include "export/text_sink.hpp"

#include <array>
#include <charconv>

#include "kernels/formats/casts.hpp"
#include "pipeline/worker.hpp"

namespace gguf64 {
namespace {

/// The longest double, and a separator.
constexpr u64 kMostCharacters = 25;

/// Narrow floats are written as the float32 that they equal, which reads back exactly as either.
std::to_chars_result write_value(char* to, char* end, Type type, const u8* values, u64 index) {
  switch (type) {
    case Type::F32: return std::to_chars(to, end, load_value<float>(values, index));
    case Type::F16: return std::to_chars(to, end, widen<Type::F16>(load_value<u16>(values, index)));
    case Type::BF16: return std::to_chars(to, end, widen<Type::BF16>(load_value<u16>(values, index)));
    case Type::F8_E4M3: return std::to_chars(to, end, widen<Type::F8_E4M3>(load_value<u8>(values, index)));
    case Type::F64: return std::to_chars(to, end, load_value<double>(values, index));
    case Type::I64: return std::to_chars(to, end, load_value<i64>(values, index));
    default: return std::to_chars(to, end, static_cast<i32>(load_double(type, values, index)));
  }
}

}  // namespace

Sink::Needs TextSink::needs() const { return {.arrival = Arrival::kInOrder, .scratch_bytes = kMostCharacters}; }

Delivery TextSink::take(Worker& worker, const Portion& portion) {
  const Product& product = products_[portion.product];
  const u64 row_length = row_length_of(product.shape());
  const u64 first = portion.region.offset;
  const u8* data = worker.fetch(portion.values, portion.type).data();

  std::string text = first == 0 ? "# " + printable(product.name) + "\n" : "";
  std::array<char, kMostCharacters> digits{};
  for (u64 i = 0; i < portion.values.count; ++i) {
    text.append(digits.data(), write_value(digits.data(), digits.data() + digits.size(), portion.type, data, i).ptr);
    text += (first + i + 1) % row_length == 0 ? '\n' : ' ';
  }
  return [this, text = std::move(text)](u32 /*stage*/) {
    file_.write(written_, text);
    written_ += text.size();
  };
}

}  // namespace gguf64
