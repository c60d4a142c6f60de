// The grammar and the help of every command. CLI11 is slow to compile, so only this file includes it.
#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>

#include "cli/environment.hpp"
#include "cli/option_values.hpp"

namespace gguf64::cli {
namespace {

constexpr u64 kMostThreads = 4096;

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
    if (!device_.empty()) result_.common.execution.device = Device::parse(device_);
    return result_;
  }

 private:
  using Text = const std::string&;

  static CLI::Option* option(CLI::App& command, Text names, Text value, Text help,
                             const std::function<void(Text)>& take) {
    return command.add_option_function<std::string>(names, take, help)->option_text(value);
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
             option(command, "--device", "DEVICE", "auto (default), cpu, cuda or cuda:N; GGUF64_DEVICE",
                    [this](Text name) { device_ = name; }),
             option(command, "-j,--threads", "N", "Default: the cores this process may use",
                    [&](Text text) { execution.threads = narrow<u32>(parse_count("--threads", text, kMostThreads)); }),
             option(command, "--memory", "SIZE", "Bound on the working buffers; default 256MiB",
                    [&](Text text) { execution.memory = parse_size("--memory", text); }),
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
    CLI::Option* output = option(command, "-o,--output", "PATH", "The file to write, or - for stdout",
                                 [this](Text path) { destination_.path = path; });
    command
        .add_flag("--checksum", only_checksum_,
                  "Write nothing: print the result's manifest,\nwith no tensor spared as in a GGUF model")
        ->excludes(output)
        ->option_text(" ");
    option(command, "--format", "FORMAT", formats + ";\nby default, from the extension", [this](Text name) {
      format_ = name;
    })->needs(output);
    command.add_flag("--force", destination_.force, "Replace an existing output");
    command.add_flag("--sync", destination_.sync, "Wait for the disk for a new file too");
    option(command, "--slice", "A:B,C:D", "A range of each axis, row length first",
           [this](Text text) { recipe_.slice = parse_slice(text); });
    add_model(command);
  }

  void add_dtype(CLI::App& command, Text choices, Text help) {
    option(command, "--dtype", "TYPE", help + choices,
           [this, choices](Text text) { recipe_.type = parse_dtype(text, choices); });
  }

  void add_no_spare(CLI::App& command) {
    command.add_flag_callback(
        "--no-spare", [this] { destination_.spare = false; },
        "For GGUF: convert even the tensors that\nllama.cpp needs in another type");
  }

  [[nodiscard]] bool is_given(Text name) const {
    const CLI::Option* known = app_.get_subcommands().front()->get_option_no_throw(name);
    return known != nullptr && known->count() > 0;
  }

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
    destination_.format = parse_format(format_, destination_.path);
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
    add_dtype(command, "f32|f16|bf16", "Default f32, which is exact: ");
    add_output(command, "safetensors, npy, gguf, raw, text, or hf for a\nHugging Face folder");
    CLI::Option* format = command.get_option("--format");
    option(command, "--shard-size", "SIZE", "For hf: the largest weight file; default 5GB", [this](Text text) {
      destination_.hf.shard_bytes = parse_size("--shard-size", text);
    })->needs(format);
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
    add_dtype(command, "f32|f16|bf16|i32|q8_0|q4_0|q4_1|q5_0|q5_1|iq4_nl",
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
    option(command, "--top", "K", "Keep the first K of each row",
           [this](Text text) { sort_.top = parse_count("--top", text); });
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
    option(command, "--tolerance", "X", "Accept a relative error up to X in each tensor",
           [this](Text text) { diff_.options.tolerance = parse_tolerance(text); });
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
  std::string device_{environment("GGUF64_DEVICE")};
  std::optional<std::string> format_;
  std::optional<bool> descending_;
  bool only_checksum_ = false;
};

}  // namespace

Arguments parse_arguments(int count, const char* const* words) { return Grammar().parse(count, words); }

}  // namespace gguf64::cli
