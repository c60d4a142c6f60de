#include "kernels/backend.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/cpu/exact.hpp"
#include "kernels/engine.hpp"

namespace gguf64 {
namespace {

void require(bool condition, const char* otherwise) {
  if (!condition) throw UsageError(otherwise);
}

Values byte_values(const void* data, u64 size) { return {Type::I8, data, size}; }

}  // namespace

Backend::Backend(std::unique_ptr<Engine> engine)
    : engine_(std::move(engine)),
      between_(engine_->memory()),
      first_(engine_->memory()),
      second_(engine_->memory()),
      first_on_host_(engine_->staging_memory()),
      second_on_host_(engine_->staging_memory()) {}

Backend::Backend(Backend&&) noexcept = default;
Backend& Backend::operator=(Backend&&) noexcept = default;
Backend::~Backend() = default;

Backend Backend::cpu() { return Backend(make_cpu_engine()); }
Backend Backend::cuda(u32 index, void* stream) { return Backend(make_cuda_engine(index, stream)); }

Engine& Backend::engine() {
  engine_->activate();
  return *engine_;
}

/// Every operation starts here, so the engine's device is current for all that it does.
void Backend::admit(const Values& values) {
  require(values.count % info(values.type).block_values == 0, "the values are not whole blocks");
  const bool has_rows = values.row_length > 0 && values.row_length % info(values.type).block_values == 0;
  require(is_flat(values.type) || has_rows || values.count == 0, "this type needs a row length of whole blocks");
  require(values.factor == 1 || has_f32_values(values.type), "F64 and integers take no factor");
  engine_->activate();
}

void Backend::admit(const Values& values, u64 count, Type to) {
  admit(values);
  require(values.stored_as(to) || is_float(to) || to == Type::I32 || has_encoder(to), "that type cannot be written");
  require(count % info(to).block_values == 0, "the values are not whole blocks of the new type");
}

std::string Backend::name() const { return engine_->name(); }
bool Backend::is_host() const { return engine_->is_host(); }
u64 Backend::free_memory() { return engine().free_memory(); }
Allocator Backend::memory() { return engine().memory(); }
Allocator Backend::staging_memory() { return engine().staging_memory(); }

void Backend::transfer(void* to, const void* from, u64 bytes) {
  if (bytes != 0) engine().transfer(to, from, bytes);
}

void Backend::wait() {
  if (engine().finish()) throw RangeError("a value does not fit the new type");
}

/// Calls `visit(first, length)` for batches that suit the engine's caches, each a multiple of `granule`.
template <class Visit>
void Backend::for_each_batch(u64 count, u64 granule, Visit visit) {
  const u64 batch = round_up(engine_->batch_values(), granule);
  for (u64 first = 0; first < count; first += batch) visit(first, std::min(batch, count - first));
}

Values Backend::converted(const Values& values, Type to, Scratch& scratch) {
  if (values.stored_as(to)) return values;
  u8* out = scratch.reserve(bytes_of(to, values.count));
  convert(values, to, out);
  return {to, out, values.count};
}

Values Backend::on_host(const Values& values, Scratch& scratch) {
  if (is_host()) return values;
  u8* bytes = scratch.reserve(values.bytes());
  transfer(bytes, values.data, values.bytes());
  wait();
  Values copy = values;
  copy.data = bytes;
  return copy;
}

void Backend::convert(const Values& values, Type to, void* out) {
  admit(values, values.count, to);
  if (values.count == 0) return;
  if (values.stored_as(to)) {
    transfer(out, values.data, values.bytes());
  } else if (has_f32_values(values.type) && is_float(to)) {
    engine_->decode(values, to, out);
  } else if (values.stored_as(value_type(values.type)) && !is_block(to)) {
    engine_->cast(values, to, out);
  } else if (values.stored_as(Type::F32)) {
    engine_->encode(values, to, out);
  } else {
    for_each_batch(values.count, kLargestBlock, [&](u64 first, u64 length) {
      convert(converted(values.part(first, length), Type::F32, between_), to, offset_by(out, bytes_of(to, first)));
    });
  }
}

void Backend::copy(const Values& values, const Layout& layout, Type to, void* out) {
  const u64 count = layout.count();
  admit(values, count, to);
  require(layout.axes.size() <= kMaxRank, "a layout has at most 8 axes");
  if (count == 0) return;
  require(layout.offset + layout.span() <= values.count, "the layout reaches past the values");

  Layout merged = layout.merged();
  const u64 block = info(values.type).block_values;
  const u64 first = round_down(merged.offset, block);
  Values source = values.part(first, round_up(merged.offset + merged.span(), block) - first);
  merged.offset -= first;
  if (merged == Layout::dense({source.count})) {
    convert(source, to, out);
    return;
  }
  if (is_block(source.type) || source.factor != 1) {
    require(!is_block(to) || has_encoder(to), "that type cannot be written");
    // Narrow values move faster. But one that the layout leaves out must not be refused for its range.
    const bool narrows_first = is_float(to) && count == source.count;
    source = converted(source, narrows_first ? to : Type::F32, first_);
  }
  if (source.type == to) {
    engine_->gather(source, merged, out);
  } else if (!engine_->gather_as(source, merged, to, out)) {
    u8* gathered = second_.reserve(bytes_of(source.type, count));
    engine_->gather(source, merged, gathered);
    convert({source.type, gathered, count}, to, out);
  }
}

void Backend::add(float* values, u64 count, float addend) {
  if (count != 0) engine().add(values, count, addend);
}

/// The values in a type of 4 or 8 bytes that orders them the same.
Values Backend::sortable(const Values& values) {
  const bool narrow_integer = values.type == Type::I8 || values.type == Type::I16;
  return converted(values, narrow_integer ? Type::F32 : value_type(values.type), first_);
}

void Backend::argsort(const Values& values, const SortSpec& spec, void* indices) {
  admit(values);
  if (values.count == 0 || spec.keep == 0) return;
  require(spec.keep <= spec.row_length, "more indices are asked for than a row has");
  require(values.count % spec.row_length == 0, "the values are not whole rows");
  if (values.stored_as(Type::F32)) {
    engine_->argsort(values, spec, indices);
    return;
  }
  for_each_batch(values.count, std::lcm(spec.row_length, info(values.type).block_values), [&](u64 first, u64 length) {
    const u64 done = first / spec.row_length * spec.keep;
    engine_->argsort(sortable(values.part(first, length)), spec, offset_by(indices, bytes_of(spec.index_type(), done)));
  });
}

std::vector<Ranked> Backend::contenders(const Values& values, u64 keep, Order order, u64 limit) {
  admit(values);
  const SortSpec spec{values.count, std::min(keep, values.count), order};
  return spec.keep == 0 ? std::vector<Ranked>{} : engine_->contenders(sortable(values), spec, limit);
}

void Backend::hash_on_host(const Values& values, Type as, u64 offset, Blake3& message) {
  if (values.count == 0) return;
  const Values bytes = on_host(converted(values, as, first_), first_on_host_);
  message.add_bytes(offset, {offset_by(bytes.data, 0), bytes.bytes()});
}

void Backend::hash_bytes(const u8* bytes, u64 size, u64 offset, Blake3& message) {
  const Blake3::Cut cut = message.cut(offset, size);
  if (cut.groups != 0) engine_->hash(bytes + cut.head, cut, message);
  hash_on_host(byte_values(bytes, cut.head), Type::I8, offset, message);
  hash_on_host(byte_values(bytes + cut.tail_start, size - cut.tail_start), Type::I8, offset + cut.tail_start, message);
}

void Backend::hash(const Values& values, Type as, u64 offset, Blake3& message) {
  admit(values, values.count, as);
  if (values.stored_as(as)) {
    hash_bytes(offset_by(values.data, 0), values.bytes(), offset, message);
    return;
  }
  if (as == Type::F32 && is_quantized(values.type) && offset % bytes_of(as, kLargestBlock) == 0) {
    const Blake3::Cut cut = message.cut(offset, bytes_of(as, values.count));
    const u64 head = cut.head / sizeof(float);
    const u64 tail = cut.tail_start / sizeof(float);
    if (cut.groups != 0 && engine_->hash_as_f32(values.part(head, tail - head), cut, message)) {
      hash_on_host(values.part(0, head), as, offset, message);
      hash_on_host(values.part(tail, values.count - tail), as, offset + cut.tail_start, message);
      return;
    }
  }
  for_each_batch(values.count, kLargestBlock, [&](u64 first, u64 length) {
    const Values batch = converted(values.part(first, length), as, first_);
    hash_bytes(offset_by(batch.data, 0), batch.bytes(), offset + bytes_of(as, first), message);
  });
  wait();
}

Digest Backend::digest(const Values& values, Type as) {
  Blake3 message(values.stored_as(as) ? values.bytes() : bytes_of(as, values.count));
  hash(values, as, 0, message);
  return message.digest();
}

// F64 and the integers are rare, and need more precision than a GPU has: they are reduced on the host.

Summary Backend::summarize(const Values& values) {
  admit(values);
  if (values.count != 0 && has_f32_values(values.type)) return engine_->summarize(values);
  Summary summary;
  for_each_batch(values.count, 1, [&](u64 first, u64 length) {
    summary.add(exact::summarize(on_host(values.part(first, length), first_on_host_)));
  });
  return summary;
}

Tally Backend::find_non_finite(const Values& values) {
  admit(values);
  if (values.count != 0 && has_f32_values(values.type)) return engine_->find_non_finite(values);
  Tally tally;
  for_each_batch(values.type == Type::F64 ? values.count : 0, 1, [&](u64 first, u64 length) {
    tally.add(exact::find_non_finite(on_host(values.part(first, length), first_on_host_)), first);
  });
  return tally;
}

Difference Backend::compare(const Values& a, const Values& b) {
  admit(a);
  admit(b);
  require(a.count == b.count, "the two sides have different counts");
  Difference difference;
  for_each_batch(a.count, kLargestBlock, [&](u64 first, u64 length) {
    const Values x = converted(a.part(first, length), value_type(a.type), first_);
    const Values y = converted(b.part(first, length), value_type(b.type), second_);
    const bool floats = x.type == Type::F32 && y.type == Type::F32;
    difference.add(
        floats ? engine_->compare(x, y) : exact::compare(on_host(x, first_on_host_), on_host(y, second_on_host_)),
        first);
  });
  return difference;
}

void Backend::count_bins(const Values& values, Histogram& histogram) {
  admit(values);
  for_each_batch(values.count, kLargestBlock, [&](u64 first, u64 length) {
    const Values batch = converted(values.part(first, length), value_type(values.type), first_);
    if (batch.type == Type::F32) {
      engine_->count_bins(batch, histogram);
    } else {
      exact::count_bins(on_host(batch, first_on_host_), histogram);
    }
  });
}

}  // namespace gguf64
