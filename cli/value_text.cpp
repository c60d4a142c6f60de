#include "cli/value_text.hpp"

#include <fmt/format.h>

namespace gguf64::cli {
namespace {

constexpr u64 kItemsShown = 8;

std::string item_text(const Value& value, u64 width) {
  if (const auto text = value.as_string()) return fmt::format("\"{}\"", shortened(*text, width));
  if (!value.is_array()) return std::visit([](auto scalar) { return fmt::to_string(scalar); }, value.scalar());
  std::string text;
  for (const Value& item : value.items(kItemsShown)) text += (text.empty() ? "" : ", ") + item_text(item, width);
  return "[" + text + (value.size() > kItemsShown ? ", …]" : "]");
}

std::string scalar_json(const Value::Scalar& held) {
  return std::visit(
      []<class Scalar>(Scalar scalar) {
        if constexpr (std::same_as<Scalar, std::string_view>) {
          return json::string(scalar);
        } else if constexpr (std::floating_point<Scalar>) {
          return json::number(scalar);
        } else {
          return fmt::to_string(scalar);
        }
      },
      held);
}

}  // namespace

std::string type_text(const Value& value) {
  return value.is_array() ? fmt::format("{}[{}]", name_of(value.item_type()), value.size())
                          : std::string(name_of(value.type()));
}

std::string value_text(const Value& value, u64 width) { return shortened(item_text(value, width), width); }

void print_json(const Value& value, Console& console) {
  if (!value.is_array()) {
    console.print_piece(scalar_json(value.scalar()));
    return;
  }
  console.print_piece("[");
  ItemReader items(value);
  for (std::string_view separator; const auto item = items.next(); separator = ",") {
    console.print_piece(separator);
    print_json(*item, console);
  }
  console.print_piece("]");
}

json::Object tensor_json(const Tensor& tensor) {
  return json::Object()
      .add("name", json::string(tensor.name))
      .add("type", json::string(tensor.type_name()))
      .add("shape", json::array(tensor.shape));
}

}  // namespace gguf64::cli
