// The calls into SPIRV-Tools. Any thread may make them.
#pragma once
#include <spirv-tools/libspirv.h>

#include <vector>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

std::vector<uint32_t> SpirvWords(ByteView module);

/// Keeps the names of what remains, for reflection.
Result<Bytes> OptimizeSpirv(ByteView module, spv_target_env environment);
Status ValidateSpirv(ByteView module, spv_target_env environment, bool scalar_layout);
Result<Bytes> StripSpirvNames(ByteView module);

}  // namespace databuild
