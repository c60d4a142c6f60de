#include "inspect/stats.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/json_report.hpp"
#include "cli/plots.hpp"
#include "cli/table.hpp"

namespace gguf64::cli {
namespace {

constexpr u64 kHistogramHeight = 6;

void write_summary(json::Writer& out, const Summary& summary) {
  const auto of_finite = [&](Exact value) { return summary.finite() > 0 ? json::number(value) : Json(); };
  out.member("count", summary.count);
  out.member("zeros", summary.zeros);
  out.member("nans", summary.nans);
  out.member("infs", summary.infs);
  out.member("min", of_finite(summary.min));
  out.member("max", of_finite(summary.max));
  out.member("mean", of_finite(summary.mean()));
  out.member("rms", of_finite(summary.rms()));
}

void write_report(json::Writer& out, const Stats& stats) {
  out.key("tensors").objects(stats.tensors, [&](const TensorStats& of) {
    write_identity(out, *of.tensor);
    write_summary(out, of.summary);
    if (of.histogram) out.member("histogram", of.histogram->counts);
  });
  out.key("total").object([&] { write_summary(out, stats.total); });
}

std::string histogram_text(const Tensor& tensor, const Histogram& histogram, const Terminal& terminal) {
  std::vector<u64> counts(std::bit_floor(std::clamp<u64>(terminal.columns(), 16, Histogram::kBins)));
  for (u64 bin = 0; bin < Histogram::kBins; ++bin)
    counts[bin * counts.size() / Histogram::kBins] += histogram.counts.at(bin);
  std::string text = terminal.styled(printable(tensor.name), Style::kBold) + '\n';
  for (const std::string& line : column_chart(counts, kHistogramHeight))
    text += terminal.styled(line, Style::kPlot) + '\n';
  return text + fmt::format("{0:<{2}}{1:>{2}}\n\n", figure(histogram.low), figure(histogram.high), counts.size() / 2);
}

std::string text_report(const Stats& stats, const Terminal& terminal) {
  Table table({{"tensor"},
               {"type", false, 3},
               {"shape", false, 5},
               {"count", true, 4},
               {"zeros", true, 2},
               {"nans", true},
               {"infs", true},
               {"min", true},
               {"max", true},
               {"mean", true, 1},
               {"rms", true}});
  const auto add = [&](const std::string& name, const std::string& type, const std::string& shape,
                       const Summary& summary, Style style) {
    const auto of_finite = [&](Exact value) { return summary.finite() > 0 ? figure(value) : "-"; };
    table.add({name, type, shape, std::to_string(summary.count), std::to_string(summary.zeros),
               std::to_string(summary.nans), std::to_string(summary.infs), of_finite(summary.min),
               of_finite(summary.max), of_finite(summary.mean()), of_finite(summary.rms())},
              summary.finite() < summary.count ? Style::kBad : style);
  };
  std::string histograms;
  for (const auto& [tensor, summary, histogram] : stats.tensors) {
    add(tensor->name, tensor->type_name(), shape_text(tensor->shape), summary, Style::kPlain);
    if (histogram) histograms += histogram_text(*tensor, *histogram, terminal);
  }
  add("total", "", "", stats.total, Style::kBold);
  return histograms + table.text(terminal);
}

}  // namespace

Status run(const StatsCommand& command, const Common& common, Console& console) {
  const Model model = common.open();
  const Stats result = stats(model, common.selection, command.histogram, common.execution);
  if (common.json) {
    print_json_object(console, [&](json::Writer& out) { write_report(out, result); });
  } else {
    console.print(text_report(result, console.terminal()));
  }
  return Status::kDone;
}

}  // namespace gguf64::cli
