#include "cli/advice.hpp"

#include <algorithm>
#include <array>

#include "remedies.hpp"

namespace gguf64::cli {
namespace {

using namespace remedies;

struct Wording {
  Remedy remedy;
  std::string_view with_flags;
};

constexpr auto kWordings = std::to_array<Wording>({
    {kExclude, "leave it out with -x"},
    {kReadWholeSet, "read the whole set, or leave it out with -x"},
    {kSelectOthers, "select other tensors with -t"},
    {kSelectOne, "pick one with -t, or write safetensors"},
    {kSelectAll, "leave out -t, -x and --part"},
    {kSelectPart, "write fewer tensors with --part"},
    {kWriteGgufOrExclude, "write GGUF, or leave it out with -x"},
    {kRestoreShardName, "restore its name, or use --single-shard"},
    {kDownloadShard, "download it, or use --single-shard"},
    {kConvert, "add --dtype"},
    {kConvertToFloats, "use --dtype f32, f16 or bf16"},
    {kConvertForNpy, "use --dtype f32 or f16, or write safetensors"},
    {kOtherType, "choose another --dtype"},
    {kBf16OrF32, "use a wider type, such as --dtype bf16 or f32"},
    {kF32, "use a wider type, such as --dtype f32"},
    {kOwnType, "use its own wider type: leave out --dtype"},
    {kForce, "use --force to replace it"},
    {kNameFolder, "name one with -o"},
    {kWriteText, "redirect it, or use --format text"},
    {kDequantizeAll, "use dequantize, and leave out -t, -x, --part and --slice"},
    {kWriteBareTensors, "write the bare tensors with --format safetensors"},
    {kSkipTokenizer, "--no-tokenizer exports the rest"},
    {kCheckStoredBytes, "leave out --values and --metadata"},
    {kCompareTotals, "compare a --total with the output of checksum --total"},
    {kLowerMemory, "lower --memory"},
    {kSortLess, "sort less with --slice or --top"},
});

Remedy with_flags(Remedy remedy) {
  const auto* found = std::ranges::find(kWordings, remedy, &Wording::remedy);
  return found == kWordings.end() ? remedy : Remedy{found->with_flags};
}

}  // namespace

std::string message_of(const Error& error) { return with_flags(error.remedy()).after(error.cause()); }
std::string message_of(const Finding& finding) { return with_flags(finding.remedy).after(finding.message); }

}  // namespace gguf64::cli
