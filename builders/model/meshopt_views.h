// EXT_meshopt_compression, which compresses whole buffer views.
#pragma once
#include <string_view>

#include "core/json.h"
#include "core/result.h"

namespace databuild::model {

inline constexpr std::string_view kMeshoptExtension = "EXT_meshopt_compression";

/// The extension's modes.
inline constexpr std::string_view kAttributesMode = "ATTRIBUTES";
inline constexpr std::string_view kTrianglesMode = "TRIANGLES";
inline constexpr std::string_view kIndicesMode = "INDICES";
inline constexpr std::string_view kExponentialFilter = "EXPONENTIAL";

/// A buffer that only stands for the decoded views, and need hold nothing.
inline bool IsFallbackBuffer(const Json& buffer) {
  return buffer["extensions"][kMeshoptExtension]["fallback"].boolean;
}

/// Whether a mode takes elements of this size.
bool ModeTakes(std::string_view mode, uint64_t stride);

/// `extension` is the view's, and gives the mode and the filter.
Result<Bytes> DecodeView(const Json& extension, ByteView packed, uint64_t count, uint64_t stride);
/// For a mode that takes the stride.
Bytes EncodeView(std::string_view mode, ByteView plain, size_t stride);

/// Floats that are multiples of 2^exponent, below 2^23 of them, as the exponential filter has them.
Bytes FilterExponential(ByteView floats, int exponent);

}  // namespace databuild::model
