// The general-purpose compressions inside image files. Output grows as the data yields it, so a
// size that a header claims allocates nothing. Each stops once it has more than `most` bytes, and
// gives nullopt for data that is damaged.
#pragma once
#include <optional>

#include "core/bytes.h"

namespace databuild::texture {

std::optional<Bytes> Inflate(ByteView data, size_t most);
std::optional<Bytes> UnpackZstd(ByteView data, size_t most);
std::optional<Bytes> UnpackBits(ByteView data, size_t most);
/// As TIFF 6.0 has it.
std::optional<Bytes> UnpackLzw(ByteView data, size_t most);

}  // namespace databuild::texture
