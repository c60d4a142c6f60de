#include "gguf/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "gguf/other_formats.hpp"
#include "kernels/layout.hpp"

namespace gguf64 {
namespace {

constexpr u64 kReadAhead = 64 * kKiB;

class Parser {
 public:
  Parser(const Store& file, u64 start) : file_(file), start_(start), size_(file.size() - start) {}

  Header parse() {
    read_signature();
    const u64 tensors = length();
    const u64 keys = length();
    admit_count(tensors, 2 * sizeof(u32) + length_bytes() + sizeof(u64), kMaxTensors, "tensors");
    admit_count(keys, length_bytes() + sizeof(u32) + 1, kMaxKeys, "metadata keys");
    for (u64 i = 0; i < keys; ++i) read_key();
    for (u64 i = 0; i < tensors; ++i) read_tensor();
    place_data();
    return std::move(header_);
  }

 private:
  [[noreturn]] void fail(Code code, const std::string& cause) const {
    Finding{.code = code, .message = file_.path() + ": " + cause, .offset = position_}.raise();
  }

  /// Damage comes before limits, and both before any allocation.
  void admit_count(u64 count, u64 least_bytes_each, u64 limit, std::string_view things) const {
    if (count > (size_ - position_) / least_bytes_each) {
      fail(codes::kTruncated,
           fmt::format("the header is cut short or damaged: at byte {} it needs {} {}, and the file "
                       "has only {} more bytes; {}",
                       position_, count, things, size_ - position_, remedy_for_short_file(file_.path())));
    }
    if (count > limit) fail(codes::kLimit, fmt::format("{} {} are over the limit of {}", count, things, limit));
    if (count * least_bytes_each > kMaxHeaderBytes - position_) {
      fail(codes::kLimit, "the header is over the limit of " + size_text(kMaxHeaderBytes));
    }
  }

  void append_bytes(std::string& to, u64 count) {
    admit_count(count, 1, kMaxSize, "bytes");
    if (count > kReadAhead) to.reserve(to.size() + count);
    while (count > 0) {
      if (position_ >= buffer_end_) {
        buffer_.resize(std::min(kReadAhead, size_ - position_));
        reader_.read(file_, start_ + position_, {offset_by(buffer_.data(), 0), buffer_.size()});
        buffer_end_ = position_ + buffer_.size();
      }
      const u64 taken = std::min(count, buffer_end_ - position_);
      to.append(buffer_, buffer_.size() - (buffer_end_ - position_), taken);
      position_ += taken;
      count -= taken;
    }
  }

  void append_numbers(std::string& to, u64 count, u32 width) {
    append_bytes(to, count * width);
    if (!header_.big_endian) return;
    for (char* number = to.data() + to.size() - count * width; count > 0; --count, number += width) {
      std::reverse(number, number + width);
    }
  }

  u64 number(u32 width) {
    std::string bytes;
    append_numbers(bytes, 1, width);
    u64 value = 0;
    std::memcpy(&value, bytes.data(), width);
    return value;
  }

  [[nodiscard]] u32 length_bytes() const { return header_.version == 1 ? 4 : 8; }
  u64 length() { return number(length_bytes()); }

  std::string name(std::string_view things) {
    const u64 size = length();
    admit_count(size, 1, kMaxNameBytes, things);
    std::string text;
    append_bytes(text, size);
    return text;
  }

  void read_signature() {
    std::string start(std::min<u64>(size_, 512), '\0');
    reader_.read(file_, start_, {offset_by(start.data(), 0), start.size()});
    if (!start.starts_with("GGUF"))
      fail(codes::kNotGguf, "not a GGUF file: " + describe_other_format(file_.path(), start));
    position_ = 4;
    const u32 stored = narrow<u32>(number(4));
    header_.big_endian = stored != 0 && stored % (1U << 24) == 0;
    header_.version = header_.big_endian ? stored >> 24 : stored;
    if (header_.version < 1 || header_.version > 3) {
      fail(codes::kNotGguf, fmt::format("says it is GGUF version {}, but only 1, 2 and 3 exist", header_.version));
    }
  }

  ValueType value_type(const std::string& key) {
    const u64 type = number(4);
    if (type >= kValueTypes) {
      fail(codes::kMalformed, fmt::format("key '{}' has the value type {}, which GGUF does not have", key, type));
    }
    return static_cast<ValueType>(type);
  }

  void append_value(Metadata::Entry& entry, ValueType type, u64 depth) {
    if (type == ValueType::kString) {
      const u64 size = length();
      append_field(entry.bytes, size);
      append_bytes(entry.bytes, size);
    } else if (type == ValueType::kArray) {
      append_array(entry, depth + 1);
    } else {
      append_numbers(entry.bytes, 1, width_of(type));
    }
  }

  void append_array(Metadata::Entry& entry, u64 depth) {
    if (depth > kMaxArrayDepth) {
      fail(codes::kLimit, fmt::format("key '{}' nests arrays deeper than the limit of {}", entry.key, kMaxArrayDepth));
    }
    const ValueType item = value_type(entry.key);
    const u64 count = length();
    const u32 width = width_of(item);
    admit_count(count, width == 0 ? length_bytes() : width, kMaxSize, "array items");
    append_field(entry.bytes, u32{static_cast<u8>(item)});
    append_field(entry.bytes, count);
    if (width != 0) {
      append_numbers(entry.bytes, count, width);
    } else {
      for (u64 i = 0; i < count; ++i) append_value(entry, item, depth);
    }
  }

  void read_key() {
    Metadata::Entry entry{name("bytes of a key"), {}, {}};
    entry.type = value_type(entry.key);
    append_value(entry, entry.type, 0);
    std::string key = entry.key;
    if (!header_.metadata.add(std::move(entry))) header_.repeated_keys.push_back(std::move(key));
  }

  void read_tensor() {
    Tensor& tensor = header_.tensors.emplace_back();
    tensor.name = name("bytes of a tensor name");
    const u64 rank = number(4);
    admit_count(rank, length_bytes(), kMaxRank, "dimensions of tensor '" + tensor.name + "'");
    tensor.shape.resize(rank);
    for (u64& extent : tensor.shape) extent = length();
    tensor.type_id = narrow<u32>(number(4));
    tensor.offset = number(8);
    tensor.big_endian = header_.big_endian;
  }

  void place_data() {
    if (const auto value = header_.metadata.find("general.alignment")) {
      header_.alignment = value->as_unsigned().value_or(0);
      const bool regular = header_.alignment % 8 == 0 || std::has_single_bit(header_.alignment);
      if (header_.alignment == 0 || header_.alignment > kMaxSize / 2 || !regular) {
        fail(codes::kMalformed, "general.alignment is neither a multiple of 8 nor a power of two");
      }
    }
    header_.data_start = round_up(position_, header_.alignment);
    for (Tensor& tensor : header_.tensors) {
      if (tensor.offset > kMaxSize - header_.data_start) {
        fail(codes::kMalformed, fmt::format("tensor '{}' has the impossible offset {}", tensor.name, tensor.offset));
      }
      tensor.offset += header_.data_start;
    }
  }

  const Store& file_;
  u64 start_;
  u64 size_;
  Reader reader_;
  Header header_;
  u64 position_ = 0;
  std::string buffer_;
  u64 buffer_end_ = 0;
};

}  // namespace

Header read_header(const Store& file, u64 start) { return Parser(file, start).parse(); }

}  // namespace gguf64
