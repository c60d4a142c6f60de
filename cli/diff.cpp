#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/json_report.hpp"
#include "cli/plots.hpp"
#include "cli/table.hpp"
#include "cli/value_text.hpp"

namespace gguf64::cli {
namespace {

using enum TensorDiff::Status;

constexpr u64 kBarWidth = 16;

std::string status_of(const TensorDiff& pair) {
  constexpr std::array kNames{"equal", "differs", "shape", "only-a", "only-b"};
  return kNames.at(static_cast<u8>(pair.status));
}

Shape first_difference(const TensorDiff& pair) { return pair.a->coordinates_of(pair.difference.unequal.first); }

void write_key(json::Writer& out, const KeyDiff& key) {
  out.member("key", key.key);
  for (const auto& [side, value] : {std::pair("a", key.a), std::pair("b", key.b)}) {
    if (value) {
      write_value(out.key(side), *value);
    } else {
      out.member(side, nullptr);
    }
  }
}

void write_pair(json::Writer& out, const TensorDiff& pair) {
  out.member("name", pair.name());
  out.member("status", status_of(pair));
  if (pair.status != kDiffers) return;
  const Difference& difference = pair.difference;
  out.member("count", difference.unequal.count);
  out.member("first", first_difference(pair));
  out.member("max_abs", json::number(difference.max_abs));
  out.member("rmse", json::number(difference.rmse()));
  out.member("relative", json::number(difference.relative()));
  out.member("cosine", json::number(difference.cosine()));
}

void write_report(json::Writer& out, const Diff& diff) {
  out.member("same", diff.same());
  out.key("metadata").objects(diff.keys, [&](const KeyDiff& key) { write_key(out, key); });
  out.key("tensors").objects(diff.tensors, [&](const TensorDiff& pair) { write_pair(out, pair); });
}

Table key_table(const std::vector<KeyDiff>& keys, const Terminal& terminal) {
  Table table({{"key"}, {"a"}, {"b"}});
  for (const KeyDiff& key : keys) {
    const bool retyped = key.a && key.b && type_text(*key.a) != type_text(*key.b);
    const auto side = [&](const std::optional<Value>& value) {
      return value ? value_text(*value, terminal.columns() / 4) + (retyped ? " (" + type_text(*value) + ")" : "") : "-";
    };
    table.add({key.key, side(key.a), side(key.b)}, describes_storage(key.key) ? Style::kDim : Style::kPlain);
  }
  return table;
}

Table tensor_table(const std::vector<TensorDiff>& pairs) {
  Exact worst = 0;
  for (const TensorDiff& pair : pairs) {
    if (std::isfinite(pair.difference.relative())) worst = std::max(worst, pair.difference.relative());
  }
  Table table({{"tensor"},
               {"status"},
               {"count", true, 3},
               {"first", false, 5},
               {"max_abs", true, 1},
               {"rmse", true, 4},
               {"cosine", true, 2},
               {"relative", true},
               {""}});
  for (const TensorDiff& pair : pairs) {
    const Difference& difference = pair.difference;
    if (pair.status == kDiffers) {
      // The figures leave out a NaN or an infinity on one side, though nothing is worse.
      const double share = difference.unequal_non_finite > 0 ? 1 : static_cast<double>(difference.relative() / worst);
      table.add({pair.name(), status_of(pair), std::to_string(difference.unequal.count),
                 fmt::format("[{}]", fmt::join(first_difference(pair), ", ")), figure(difference.max_abs),
                 figure(difference.rmse()),
                 fmt::format("{:.6f}", std::isnan(difference.cosine()) ? NAN : difference.cosine()),
                 figure(difference.relative()), bar(share, kBarWidth)},
                pair.tolerated ? Style::kDim : Style::kPlain);
    } else if (pair.status == kShape) {
      table.add(
          {pair.name(), fmt::format("shape {}, {}", shape_text(pair.a->true_shape), shape_text(pair.b->true_shape))},
          Style::kBad);
    } else if (pair.status != kEqual) {
      table.add({pair.name(), status_of(pair)}, Style::kBad);
    }
  }
  return table;
}

std::string text_report(const Diff& diff, const Terminal& terminal) {
  const auto equal = std::ranges::count(diff.tensors, kEqual, &TensorDiff::status);
  const auto tolerated = std::ranges::count_if(diff.tensors, &TensorDiff::tolerated);
  const auto keys = std::ranges::count_if(diff.keys, [](const KeyDiff& key) { return !describes_storage(key.key); });
  std::string text;
  if (!diff.keys.empty()) text += key_table(diff.keys, terminal).text(terminal) + '\n';
  if (std::cmp_less(equal, diff.tensors.size())) text += tensor_table(diff.tensors).text(terminal) + '\n';
  text += diff.same() ? terminal.styled("same", Style::kGood) : terminal.styled("different", Style::kBad);
  text += fmt::format(": {} of {} equal", equal, counted(diff.tensors.size(), "tensor"));
  if (tolerated > 0) text += fmt::format(", {} within the tolerance", tolerated);
  if (keys > 0) text += fmt::format(", {} changed", counted(narrow<u64>(keys), "key"));
  return text;
}

Model open_first(const Common& common) {
  try {
    return common.open(0);
  } catch (const DataError&) {
    throw;
  } catch (const Error&) {
    const Model second = common.open(1);  // Damage to it outranks no verdict on the first.
    throw;
  }
}

}  // namespace

Status run(const DiffCommand& command, const Common& common, Console& console) {
  const Model a = open_first(common);
  const Model b = common.open(1);
  const Diff result = diff(a, b, common.selection, command.options, common.execution);
  if (common.json) {
    print_json_object(console, [&](json::Writer& out) { write_report(out, result); });
  } else {
    console.print_line(text_report(result, console.terminal()));
  }
  return result.same() ? Status::kDone : Status::kBadData;
}

}  // namespace gguf64::cli
