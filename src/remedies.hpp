// Every remedy that the library suggests and a caller may want to word in its own terms.
#pragma once

#include "kernels/base/errors.hpp"

namespace gguf64::remedies {

// Choosing tensors
inline constexpr Remedy kExclude{"leave it out of the selection"};
inline constexpr Remedy kReadWholeSet{"read the whole set, or leave it out of the selection"};
inline constexpr Remedy kSelectOthers{"select other tensors"};
inline constexpr Remedy kSelectOne{"select one, or write safetensors"};
inline constexpr Remedy kSelectAll{"select everything"};
inline constexpr Remedy kSelectPart{"write one part of the tensors at a time"};
inline constexpr Remedy kWriteGgufOrExclude{"write GGUF, or leave it out of the selection"};
inline constexpr Remedy kRestoreShardName{"restore its name, or read it as a single shard"};
inline constexpr Remedy kDownloadShard{"download it, or read a single shard"};

// Choosing types
inline constexpr Remedy kConvert{"ask for a new type"};
inline constexpr Remedy kConvertToFloats{"ask for F32, F16 or BF16"};
inline constexpr Remedy kConvertForNpy{"ask for F32 or F16, or write safetensors"};
inline constexpr Remedy kOtherType{"ask for another type"};
inline constexpr Remedy kBf16OrF32{"ask for a wider type, such as BF16 or F32"};
inline constexpr Remedy kF32{"ask for a wider type, such as F32"};
inline constexpr Remedy kOwnType{"keep its own wider type"};

// Outputs
inline constexpr Remedy kForce{"force its replacement"};
inline constexpr Remedy kNameFolder{"name one as the output"};
inline constexpr Remedy kWriteText{"redirect it, or write text"};
inline constexpr Remedy kDequantizeAll{"dequantize everything, with no slice"};
inline constexpr Remedy kWriteBareTensors{"write the bare tensors as safetensors"};
inline constexpr Remedy kSkipTokenizer{"export the rest without the tokenizer"};

// Manifests
inline constexpr Remedy kCheckStoredBytes{"ask for neither values nor metadata"};
inline constexpr Remedy kCompareTotals{"compare a total with the model's own"};

// Memory
inline constexpr Remedy kLowerMemory{"lower the memory bound"};
inline constexpr Remedy kSortLess{"sort a slice, or keep only the first few"};

}  // namespace gguf64::remedies
