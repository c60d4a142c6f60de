// JSON. Values are nlohmann's; a Writer streams the containers around them, since a tree of a million tensors or
// tokens would take many times the memory of its text.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace gguf64 {

using Json = nlohmann::json;

namespace json {

/// One that is not finite is the string "nan", "inf" or "-inf". A 64-bit integer keeps all its digits.
Json number(long double value);

/// On one line. Bytes that are not UTF-8 become U+FFFD, and what could steer a terminal is escaped.
std::string safe_text(const Json& value);

/// On one line. Throws Json::type_error for bytes that are not UTF-8.
inline std::string exact_text(const Json& value) { return value.dump(); }

/// Writes one document in pieces, with its members in the order given.
class Writer {
 public:
  using Output = std::function<void(std::string_view)>;
  using TextOf = std::string (*)(const Json&);

  explicit Writer(Output output, TextOf text_of = safe_text) : output_(std::move(output)), text_of_(text_of) {}

  void value(const Json& value);
  /// Its value comes next.
  Writer& key(std::string_view key);
  void member(std::string_view name, const Json& of) { key(name).value(of); }

  void object(const auto& write_members) {
    open("{");
    write_members();
    close("}");
  }

  void array(const auto& write_items) {
    open("[");
    write_items();
    close("]");
  }

  /// An array with an object for each item.
  void objects(const auto& items, const auto& write_members) {
    array([&] {
      for (const auto& item : items) object([&] { write_members(item); });
    });
  }

 private:
  void open(std::string_view bracket);
  void close(std::string_view bracket);
  void start_item();

  Output output_;
  TextOf text_of_;
  bool needs_comma_ = false;
};

}  // namespace json
}  // namespace gguf64
