// The GLB container: a header, a JSON chunk, and an optional binary chunk.
#pragma once
#include <optional>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild::model {

/// Views into a GLB file.
struct GlbChunks {
  /// Without its padding.
  ByteView json;
  std::optional<ByteView> binary;
  /// Every chunk after the JSON, with its header.
  ByteView tail;
};

inline bool IsGlb(ByteView bytes) { return bytes.starts_with("glTF"); }
inline size_t AlignTo4(size_t size) { return (size + 3) / 4 * 4; }

Result<GlbChunks> ReadGlbChunks(ByteView bytes);
/// An empty `binary` makes no chunk.
Result<Bytes> MakeGlb(ByteView json, ByteView binary);
Result<Bytes> ReplaceGlbJson(const GlbChunks& chunks, ByteView json);

}  // namespace databuild::model
