#include "inspect/serial_hashes.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <xxhash.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "pipeline/scheduler.hpp"

namespace gguf64 {
namespace {

struct AlgorithmInfo {
  std::string_view name;
  u64 digits;
};
constexpr std::array<AlgorithmInfo, 4> kAlgorithms{{{"xxh64", 16}, {"sha1", 40}, {"sha256", 64}, {"uuid", 36}}};

/// ef001206-dadc-5f6d-a15f-3359e577d4e5
constexpr std::array<u8, 16> kUuidNamespace{0xef, 0x00, 0x12, 0x06, 0xda, 0xdc, 0x5f, 0x6d,
                                            0xa1, 0x5f, 0x33, 0x59, 0xe5, 0x77, 0xd4, 0xe5};

std::string uuid_text(std::span<u8> sha1) {
  sha1[6] = (sha1[6] & 0x0F) | 0x50;  // Version 5.
  sha1[8] = (sha1[8] & 0x3F) | 0x80;
  const auto part = [&](u64 first, u64 count) { return hex_text(sha1.subspan(first, count)); };
  return fmt::format("{}-{}-{}-{}-{}", part(0, 4), part(4, 2), part(6, 2), part(8, 2), part(10, 6));
}

class Hasher {
 public:
  explicit Hasher(Algorithm algorithm) : algorithm_(algorithm) { start(); }

  [[nodiscard]] Algorithm algorithm() const { return algorithm_; }

  void add(std::span<const u8> bytes) {
    require(algorithm_ == Algorithm::kXxh64 ? XXH64_update(xxh_.get(), bytes.data(), bytes.size()) == XXH_OK
                                            : EVP_DigestUpdate(evp_.get(), bytes.data(), bytes.size()) == 1);
  }

  /// Starts again afterwards.
  std::string finish() {
    std::string text;
    if (algorithm_ == Algorithm::kXxh64) {
      text = fmt::format("{:016x}", XXH64_digest(xxh_.get()));
    } else {
      std::array<u8, EVP_MAX_MD_SIZE> digest{};
      unsigned size = 0;
      require(EVP_DigestFinal_ex(evp_.get(), digest.data(), &size) == 1);
      text = algorithm_ == Algorithm::kUuid ? uuid_text(digest) : hex_text({digest.data(), size});
    }
    start();
    return text;
  }

 private:
  void require(bool succeeded) const {
    if (!succeeded) throw Error(fmt::format("the system's library could not compute {}", name_of(algorithm_)));
  }

  void start() {
    require(xxh_ && evp_);
    require(algorithm_ == Algorithm::kXxh64
                ? XXH64_reset(xxh_.get(), 0) == XXH_OK
                : EVP_DigestInit_ex(evp_.get(), algorithm_ == Algorithm::kSha256 ? EVP_sha256() : EVP_sha1(),
                                    nullptr) == 1);
    if (algorithm_ == Algorithm::kUuid) add(kUuidNamespace);
  }

  Algorithm algorithm_;
  std::unique_ptr<XXH64_state_t, decltype(&XXH64_freeState)> xxh_{XXH64_createState(), XXH64_freeState};
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> evp_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

/// Leaves the whole label as the path.
SerialLine parse_fields(ManifestLine line) {
  const auto algorithm = algorithm_named(line.field());
  if (!algorithm) line.refuse("it does not start with xxh64, sha1, sha256 or uuid, as the first line does");
  std::string digest = line.digest(kAlgorithms.at(static_cast<u8>(*algorithm)).digits);
  if (line.rest.empty()) line.refuse("it ends before the model's path");
  return {*algorithm, std::move(digest), std::nullopt, printable(line.rest)};
}

/// Cuts a label at the first colon where `tensor_of(before, after)` gives a tensor's name.
template <class TensorOf>
void split_label(SerialLine& line, TensorOf tensor_of) {
  constexpr u64 kLongestPath = 4096;  // So only so many colons can be the one.
  for (u64 colon = line.path.find(':'); colon < kLongestPath && !line.tensor; colon = line.path.find(':', colon + 1)) {
    const std::string before = line.path.substr(0, colon);
    const std::string after = line.path.substr(colon + 1);
    line.tensor = tensor_of(before, after);
    if (line.tensor) line.path = before;
  }
}

}  // namespace

std::optional<Algorithm> algorithm_named(std::string_view name) {
  const auto* found = std::ranges::find(kAlgorithms, lower_case(name), &AlgorithmInfo::name);
  return found == kAlgorithms.end() ? std::nullopt : std::optional(static_cast<Algorithm>(found - kAlgorithms.begin()));
}

std::string_view name_of(Algorithm algorithm) { return kAlgorithms.at(static_cast<u8>(algorithm)).name; }

std::vector<SerialLine> serial_hashes(const Tensors& tensors, const Algorithms& algorithms, bool per_tensor,
                                      const Execution& execution) {
  // Each hasher is a stage of its own, so they run side by side, on neighbouring chunks.
  std::vector<Hasher> hashers;
  for (const Algorithm algorithm : algorithms) {
    if (per_tensor && algorithm != Algorithm::kUuid) hashers.emplace_back(algorithm);
  }
  const u64 each = hashers.size();
  for (const Algorithm algorithm : algorithms) hashers.emplace_back(algorithm);

  std::vector<SerialLine> lines(tensors.size() * each);
  Pass pass{.ordered_stages = narrow<u32>(hashers.size())};
  for (const Tensor* tensor : tensors) pass.tasks.push_back({{Expression::file_bytes(*tensor)}, Type::I8});
  pass.compute = [&](Worker& worker, const Chunk& chunk) -> Delivery {
    const std::span<const u8> bytes = worker.fetch(worker.values(), Type::I8);
    return [&, bytes](u32 stage) {
      Hasher& hasher = hashers[stage];
      hasher.add(bytes);
      const bool ends_tensor = chunk.first() + chunk.count() == pass.tasks[chunk.task].count();
      if (stage < each && ends_tensor) {
        lines[chunk.task * each + stage] = {hasher.algorithm(), hasher.finish(), tensors[chunk.task]->name};
      }
    };
  };
  run(pass, execution);
  for (Hasher& hasher : std::span(hashers).subspan(each))
    lines.push_back({hasher.algorithm(), hasher.finish(), std::nullopt});
  return lines;
}

std::string serial_text(std::span<const SerialLine> lines, const std::string& model_path) {
  std::string text;
  for (const SerialLine& line : lines) {
    text += fmt::format("{:8}  {}  {}\n", name_of(line.algorithm), line.digest,
                        printable(line.tensor ? model_path + ":" + *line.tensor : model_path));
  }
  return text;
}

bool is_serial_line(ManifestLine line) { return algorithm_named(line.field()).has_value(); }

std::vector<SerialLine> parse_serial_lines(std::span<const ManifestLine> lines,
                                           const std::vector<std::string_view>& names) {
  std::unordered_map<std::string, std::string_view> by_printed_name;
  for (const std::string_view name : names) {
    std::string printed = printable(name);
    printed.erase(printed.find_last_not_of(' ') + 1);
    by_printed_name.emplace(std::move(printed), name);
  }
  std::vector<SerialLine> parsed;
  std::unordered_set<std::string> paths;  // And the labels that may be paths.
  for (const ManifestLine& line : lines) {
    SerialLine& entry = parsed.emplace_back(parse_fields(line));
    split_label(entry, [&](std::string_view /*path*/, const std::string& name) {
      const auto known = by_printed_name.find(name);
      return known == by_printed_name.end() ? std::nullopt : std::optional(known->second);
    });
    paths.insert(entry.path);
  }
  // The name of a tensor that the model lacks follows a path that another line has.
  for (SerialLine& entry : parsed) {
    split_label(entry, [&](const std::string& path, std::string_view name) {
      return paths.contains(path) ? std::optional(name) : std::nullopt;
    });
  }
  return parsed;
}

}  // namespace gguf64
