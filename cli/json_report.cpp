#include "cli/json_report.hpp"

namespace gguf64::cli {
namespace {

template <class Scalar>
Json json_of(Scalar scalar) {
  if constexpr (std::floating_point<Scalar>) {
    return json::number(scalar);
  } else {
    return scalar;
  }
}

}  // namespace

void print_json(Console& console, const std::function<void(json::Writer&)>& write) {
  json::Writer out([&](std::string_view piece) { console.print_piece(piece); });
  write(out);
  console.print("\n");
}

void print_json_object(Console& console, const std::function<void(json::Writer&)>& write_members) {
  print_json(console, [&](json::Writer& out) { out.object([&] { write_members(out); }); });
}

void write_value(json::Writer& out, const Value& value) {
  if (!value.is_array()) {
    out.value(std::visit([](auto scalar) { return json_of(scalar); }, value.scalar()));
    return;
  }
  out.array([&] {
    ItemReader items(value);
    while (const auto item = items.next()) write_value(out, *item);
  });
}

void write_identity(json::Writer& out, const Tensor& tensor) {
  out.member("name", tensor.name);
  out.member("type", tensor.type_name());
  out.member("shape", tensor.shape);
}

}  // namespace gguf64::cli
