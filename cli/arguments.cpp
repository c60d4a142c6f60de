// The grammar and the help of every command. CLI11 is slow to compile, so only this file includes it.
#include "cli/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "cli/option_values.hpp"

namespace gguf64::cli {
namespace {

using Text = const std::string&;

constexpr u64 kMostThreads = 4096;

/// Applies validators in turn. Their own messages speak of C++ types, so this says what was `wanted`.
CLI::Validator expecting(Text wanted, const std::vector<CLI::Validator>& steps) {
  const auto validate = [=](std::string& text) {
    std::string refusal = "expected " + wanted + ", not '" + text + "'";
    try {
      const bool passes = std::ranges::all_of(steps, [&](const CLI::Validator& step) { return step(text).empty(); });
      return passes ? std::string() : refusal;
    } catch (const CLI::ValidationError&) {
      return refusal;
    }
  };
  return {validate, ""};
}

/// CLI11 would read 010 as octal, though scripts pad decimal numbers, and would wrap a negative one around.
CLI::Validator positive_decimal() {
  const auto strip_zeros = [](std::string& text) {
    text.erase(0, text.find_first_not_of('0'));
    return std::isdigit(static_cast<u8>(text[0])) != 0 ? "" : "no digit";
  };
  return {strip_zeros, ""};
}

CLI::Validator a_count() {
  return expecting("a whole number of 1 or more", {positive_decimal(), CLI::Range(u64{1}, kMaxSize)});
}

CLI::Validator a_size() {
  return expecting("a whole number of bytes or of a unit, such as 64MiB or 5GB",
                   {positive_decimal(), CLI::AsSizeValue(/*kb_is_1000=*/true), CLI::Range(u64{1}, kMaxSize)});
}

CLI::Validator a_relative_error() {
  const auto is_in_range = [](Text text) { return std::strtod(text.c_str(), nullptr) >= 0 ? "" : "below 0, or NaN"; };
  return expecting("a relative error of 0 or more, such as 0.01", {CLI::Number, CLI::Validator(is_in_range, "")});
}

class Grammar {
 public:
  Grammar() {
    app_.set_version_flag("--version", "gguf64 " GGUF64_VERSION);
    app_.get_formatter()->column_width(28);
    app_.require_subcommand(0, 1);
    app_.footer(R"(Examples:
  gguf64 dequantize model.gguf --dtype f16 -o model.safetensors
  gguf64 validate model.gguf
  gguf64 copy --help

Exit status:
  0  done, valid, the same          2  the command line is at fault
  1  the data is at fault           3  no verdict: a file or a device failed)");
    add_info();
    add_dequantize();
    add_copy();
    add_argsort();
    add_checksum();
    add_validate();
    add_stats();
    add_diff();
  }

  Arguments parse(int count, const char* const* words) {
    try {
      app_.parse(count, words);
    } catch (const CLI::CallForHelp&) {
      return {{}, HelpCommand{app_.help()}};
    } catch (const CLI::CallForVersion& version) {
      return {{}, HelpCommand{version.what() + std::string("\n")}};
    } catch (const CLI::ParseError& error) {
      const auto commands = app_.get_subcommands();
      if (!commands.empty()) throw UsageError(error.what() + ("; see gguf64 " + commands[0]->get_name() + " --help"));
      throw UsageError("'" + std::string(words[1]) + "' is not a command; see gguf64 --help");
    }
    if (app_.get_subcommands().empty()) throw UsageError("name a command, as in gguf64 info MODEL; see gguf64 --help");
    const std::string device = is_given("--device") ? given("--device")->as<std::string>() : "";
    if (!device.empty()) result_.common.execution.device = Device::parse(device);
    return result_;
  }

 private:
  template <class Target>
  static CLI::Option* typed(CLI::App& command, Text names, Text value, Text help, Target& target) {
    return command.add_option(names, target, help)->option_text(value);
  }

  /// For a value with a grammar of its own. `take` may throw UsageError.
  static CLI::Option* option(CLI::App& command, Text names, Text value, Text help,
                             const std::function<void(Text)>& take) {
    const auto take_or_blame = [names, take](Text text) {
      try {
        take(text);
      } catch (const UsageError& error) {
        throw CLI::ValidationError(names, error.what());
      }
    };
    return command.add_option_function<std::string>(names, take_or_blame, help)->option_text(value);
  }

  /// One at a time, since CLI11 reads "[ab]" as a list where it fills a vector.
  static CLI::Option* patterns(CLI::App& command, Text names, Text help, std::vector<std::string>& all) {
    return option(command, names, "PATTERN", help, [](Text /*last*/) {})->take_all()->each([&all](Text pattern) {
      all.push_back(pattern);
    });
  }

  /// `finish` gives the command, once all options are read.
  template <class Finish>
  CLI::App& add_command(Text name, Text description, Text examples, Finish finish) {
    CLI::App& command = *app_.add_subcommand(name, description)->group("Commands");
    command.footer("Examples:" + examples);
    command.callback([this, finish] { result_.command = finish(); });
    return command;
  }

  void add_models(CLI::App& command, Text name, int least, int most, Text help) {
    command.add_option(name, result_.common.models, help)->required()->expected(least, most)->option_text(" ");
    command.get_option(name)->allow_extra_args(most < 0);
    add_selection(command);
    add_execution(command);
  }

  void add_model(CLI::App& command) { add_models(command, "MODEL", 1, 1, "A GGUF file, or any shard of a set"); }

  void add_json(CLI::App& command) { command.add_flag("--json", result_.common.json, "Print JSON"); }

  void add_selection(CLI::App& command) {
    Common& common = result_.common;
    for (CLI::Option* added : {
             patterns(command, "-t,--tensor", "Only this name or glob; repeatable", common.selection.include),
             patterns(command, "-x,--exclude", "Not this name or glob; repeatable", common.selection.exclude),
             option(command, "--part", "K/N", "Only the K-th of N groups of about equal size",
                    [&](Text text) { parse_part(text, common.selection); }),
             command.add_flag("--single-shard", common.single_shard, "Read this file alone, not its set"),
         }) {
      added->group("Selection");
    }
  }

  void add_execution(CLI::App& command) {
    Common& common = result_.common;
    Execution& execution = common.execution;
    for (CLI::Option* added : {
             // Every command gets the variable, so only the chosen one's value is read, at the end.
             command.add_option("--device", "auto (default), cpu, cuda or cuda:N; GGUF64_DEVICE")
                 ->option_text("DEVICE")
                 ->envname("GGUF64_DEVICE"),
             typed(command, "-j,--threads", "N", "Default: the cores this process may use", execution.threads)
                 ->transform(CLI::Bound(u64{1}, kMostThreads))
                 ->transform(a_count()),
             typed(command, "--memory", "SIZE", "Bound on the working buffers; default 256MiB", execution.memory)
                 ->transform(a_size()),
             command.add_flag_callback(
                 "-v,--verbose", [&] { common.verbosity = Verbosity::kVerbose; },
                 "Log the device, the time and the throughput"),
             command.add_flag_callback(
                 "-q,--quiet", [&] { common.verbosity = Verbosity::kQuiet; }, "Log only errors"),
         }) {
      added->group("Execution")->take_last();
    }
  }

  void add_output(CLI::App& command, Text formats) {
    CLI::Option* output =
        typed(command, "-o,--output", "PATH", "The file to write, or - for stdout", destination_.path);
    command
        .add_flag("--checksum", only_checksum_,
                  "Write nothing: print the result's manifest,\nwith no tensor spared as in a GGUF model")
        ->excludes(output)
        ->option_text(" ");
    option(command, "--format", "FORMAT", formats + ";\nby default, from the extension", [this](Text name) {
      format_ = parse_format(name);
    })->needs(output);
    command.add_flag("--force", destination_.force, "Replace an existing output");
    command.add_flag("--sync", destination_.sync, "Wait for the disk for a new file too");
    option(command, "--slice", "A:B,C:D", "A range of each axis, row length first",
           [this](Text text) { recipe_.slice = parse_slice(text); });
    add_model(command);
  }

  void add_dtype(CLI::App& command, const std::vector<std::string>& choices, Text help) {
    const std::string list = fmt::to_string(fmt::join(choices, "|"));
    option(command, "--dtype", "TYPE", help + list, [this](Text name) {
      recipe_.type = type_from_name(name);
    })->check(expecting(list, {CLI::IsMember(choices, CLI::ignore_case)}));
  }

  void add_no_spare(CLI::App& command) {
    command.add_flag_callback(
        "--no-spare", [this] { destination_.spare = false; },
        "For GGUF: convert even the tensors that\nllama.cpp needs in another type");
  }

  /// The chosen command's option, if it has that and was given it.
  [[nodiscard]] const CLI::Option* given(Text name) const {
    const CLI::Option* known = app_.get_subcommands().front()->get_option_no_throw(name);
    return known != nullptr && known->count() > 0 ? known : nullptr;
  }

  [[nodiscard]] bool is_given(Text name) const { return given(name) != nullptr; }

  /// For options whose promise holds anyway, so that the result is still what was asked for.
  void warn_if_given(std::initializer_list<std::string> names, Text when) {
    for (Text name : names) {
      if (is_given(name)) result_.warnings.push_back(name + " has no effect " + when);
    }
  }

  ExportCommand finish_export() {
    if (only_checksum_) {
      warn_if_given({"--force", "--sync", "--no-spare"}, "with --checksum");
      return {recipe_, std::nullopt};
    }
    if (destination_.path.empty()) throw UsageError("name an output with -o PATH, or use --checksum");
    destination_.format = format_ ? *format_ : implied_format(destination_.path);
    for (const std::string name : {"--shard-size", "--no-tokenizer"}) {
      if (is_given(name) && destination_.format != Format::kHf) throw UsageError(name + " is only for --format hf");
    }
    if (destination_.format != Format::kGguf) warn_if_given({"--no-spare"}, "on any format but GGUF");
    if (destination_.format == Format::kGguf && !recipe_.type) warn_if_given({"--no-spare"}, "without --dtype");
    return {recipe_, destination_};
  }

  void add_info() {
    CLI::App& command = add_command("info", "Show the header, the metadata and the tensors", R"(
  gguf64 info model.gguf
  gguf64 info model.gguf --key tokenizer.chat_template > template.jinja)",
                                    [this] {
                                      if (info_.key) warn_if_given({"--tensor", "--exclude", "--part"}, "with --key");
                                      return info_;
                                    });
    option(command, "--key", "KEY", "Print only this key's value", [this](Text key) { info_.key = key; });
    add_json(command);
    add_model(command);
  }

  void add_dequantize() {
    CLI::App& command = add_command("dequantize", "Write tensors as F32, F16 or BF16", R"(
  gguf64 dequantize model.gguf --dtype f16 -o model.safetensors
  gguf64 dequantize model.gguf -t token_embd.weight --slice 0:8,0:2 \
      -o - --format text
  gguf64 dequantize model.gguf --dtype bf16 --format hf -o model-hf)",
                                    [this] {
                                      recipe_.type = recipe_.type.value_or(Type::F32);
                                      return finish_export();
                                    });
    add_dtype(command, {"f32", "f16", "bf16"}, "Default f32, which is exact: ");
    add_output(command, "safetensors, npy, gguf, raw, text, or hf for a\nHugging Face folder");
    CLI::Option* format = command.get_option("--format");
    typed(command, "--shard-size", "SIZE", "For hf: the largest weight file; default 5GB", destination_.hf.shard_bytes)
        ->transform(a_size())
        ->needs(format);
    command
        .add_flag_callback(
            "--no-tokenizer", [this] { destination_.hf.tokenizer = false; }, "For hf: leave out the tokenizer")
        ->needs(format)
        ->option_text(" ");
    add_no_spare(command);
  }

  void add_copy() {
    CLI::App& command = add_command("copy", "Extract, merge, slice, permute or requantize tensors", R"(
  gguf64 copy model-00001-of-00003.gguf -o merged.gguf
  gguf64 copy model.gguf --dtype q8_0 -o model-q8_0.gguf
  gguf64 copy model.gguf -t token_embd.weight --permute 1,0 --dtype f16 -o t.npy)",
                                    [this] {
                                      recipe_.converts_all = true;
                                      return finish_export();
                                    });
    add_dtype(command, {"f32", "f16", "bf16", "i32", "q8_0", "q4_0", "q4_1", "q5_0", "q5_1", "iq4_nl"},
              "By default, stored bytes are copied as they are:\n");
    option(command, "--permute", "P", "After --slice: output axis i is input axis P[i]",
           [this](Text text) { recipe_.permutation = parse_permutation(text); });
    add_output(command, "safetensors, npy, gguf, raw or text");
    add_no_spare(command);
  }

  void add_argsort() {
    CLI::App& command = add_command("argsort", "Write the indices that sort each row", R"(
  gguf64 argsort model.gguf -t token_embd.weight -o order.npy
  gguf64 argsort model.gguf -t token_embd.weight --flat --abs --top 20 \
      -o - --format text)",
                                    [this] {
                                      sort_.order.descending = descending_.value_or(sort_.top.has_value());
                                      recipe_.sort = sort_;
                                      return finish_export();
                                    });
    option(command, "--order", "asc|desc", "Default: asc, or desc with --top", [this](Text text) {
      descending_ = text == "desc";
    })->check(CLI::IsMember({"asc", "desc"}));
    typed(command, "--top", "K", "Keep the first K of each row", sort_.top)->transform(a_count());
    command.add_flag("--abs", sort_.order.by_magnitude, "Sort by magnitude");
    command.add_flag("--flat", sort_.flat, "Treat each tensor as one row");
    add_output(command, "safetensors, npy, gguf, raw or text");
  }

  void add_checksum() {
    CLI::App& command = add_command(
        "checksum", "Print or check a digest of each tensor", R"(
  gguf64 checksum model.gguf --metadata > model.b3
  gguf64 checksum model.gguf --check model.b3
  gguf64 checksum model.gguf --algo sha256)",
        [this] {
          if (!checksum_.algorithms.empty() && (checksum_.options.values || checksum_.options.metadata)) {
            throw UsageError(
                "--algo covers only stored bytes, as llama-gguf-hash does; leave out --values and --metadata");
          }
          if (checksum_.manifest) warn_if_given({"--algo"}, "with --check: the manifest names its own");
          return checksum_;
        });
    command.add_flag("--values", checksum_.options.values, "Hash the values as F32, not the stored bytes");
    command.add_flag("--metadata", checksum_.options.metadata, "Add a line for each metadata key");
    CLI::Option* total =
        command.add_flag("--total", checksum_.total, "Print one digest, of the whole manifest")->option_text(" ");
    option(command, "--check", "MANIFEST", "Compare with a manifest, or - for stdin", [this](Text path) {
      checksum_.manifest = path;
    })->excludes(total);
    option(command, "--algo", "A,B", "llama-gguf-hash's xxh64, sha1, sha256 or uuid,\nin place of BLAKE3",
           [this](Text text) { checksum_.algorithms.merge(parse_algorithms(text)); });
    add_json(command);
    add_model(command);
  }

  void add_validate() {
    CLI::App& command = add_command("validate", "Check the structure and every value of models", R"(
  gguf64 validate model.gguf
  gguf64 validate --strict --json *.gguf)",
                                    [this] { return validate_; });
    command.add_flag("--strict", validate_.strict, "Count warnings as errors");
    add_json(command);
    add_models(command, "MODEL", 1, -1, "GGUF files, or any shard of each set");
  }

  void add_stats() {
    CLI::App& command = add_command("stats", "Show each tensor's range, mean, zeros and NaNs", R"(
  gguf64 stats model.gguf
  gguf64 stats model.gguf -t 'blk.0.*' --histogram)",
                                    [this] { return stats_; });
    command.add_flag("--histogram", stats_.histogram, "Draw each tensor's distribution");
    add_json(command);
    add_model(command);
  }

  void add_diff() {
    CLI::App& command = add_command("diff", "Compare two models by value, across types", R"(
  gguf64 dequantize model.gguf --dtype f16 -o model-f16.gguf
  gguf64 diff model.gguf model-f16.gguf --tolerance 0.001)",
                                    [this] { return diff_; });
    typed(command, "--tolerance", "X", "Accept a relative error up to X in each tensor", diff_.options.tolerance)
        ->check(a_relative_error());
    command.add_flag("--tensors-only", diff_.options.tensors_only, "Ignore the metadata");
    add_json(command);
    add_models(command, "MODELS", 2, 2, "Two models; errors are relative to the first");
  }

  CLI::App app_{"Dequantize, check and compare GGUF models on the GPU or the CPU", "gguf64"};
  Arguments result_;
  InfoCommand info_;
  ChecksumCommand checksum_;
  ValidateCommand validate_;
  StatsCommand stats_;
  DiffCommand diff_;
  Recipe recipe_;
  SortRecipe sort_;
  Destination destination_;
  std::optional<Format> format_;
  std::optional<bool> descending_;
  bool only_checksum_ = false;
};

}  // namespace

Arguments parse_arguments(int count, const char* const* words) { return Grammar().parse(count, words); }

}  // namespace gguf64::cli
