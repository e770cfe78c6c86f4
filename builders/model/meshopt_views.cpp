#include "builders/model/meshopt_views.h"

#include <meshoptimizer.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "builders/model/errors.h"

namespace databuild::model {

bool ModeTakes(std::string_view mode, uint64_t stride) {
  if (mode == kAttributesMode) return stride > 0 && stride % 4 == 0 && stride <= 256;
  return (mode == kTrianglesMode || mode == kIndicesMode) && (stride == 2 || stride == 4);
}

Result<Bytes> DecodeView(const Json& extension, ByteView packed, uint64_t count, uint64_t stride) {
  const std::string& mode = extension["mode"].text;
  const std::string& name = extension["filter"].text;
  void (*filter)(void*, size_t, size_t) = nullptr;
  if (name == "OCTAHEDRAL" && (stride == 4 || stride == 8)) filter = meshopt_decodeFilterOct;
  if (name == "QUATERNION" && stride == 8) filter = meshopt_decodeFilterQuat;
  if (name == kExponentialFilter) filter = meshopt_decodeFilterExp;
  const bool has_filter = !name.empty() && name != "NONE";
  // The library asserts all this.
  if (!ModeTakes(mode, stride) || (mode == kTrianglesMode && count % 3 != 0) ||
      (has_filter && (filter == nullptr || mode != kAttributesMode))) {
    return Invalid("a compressed view's mode, filter, count and byteStride do not agree",
                   extension.at);
  }
  int (*decode)(void*, size_t, size_t, const uint8_t*, size_t) = meshopt_decodeVertexBuffer;
  if (mode == kTrianglesMode) decode = meshopt_decodeIndexBuffer;
  if (mode == kIndicesMode) decode = meshopt_decodeIndexSequence;
  Bytes plain(count * stride, '\0');
  if (decode(plain.data(), count, stride, reinterpret_cast<const uint8_t*>(packed.data()),
             packed.size()) != 0)
    return Invalid("a compressed buffer view is damaged", extension.at);
  if (has_filter) filter(plain.data(), count, stride);
  return plain;
}

Bytes EncodeView(std::string_view mode, ByteView plain, size_t stride) {
  static std::once_flag once;
  // The extension's versions, whatever the library's defaults are.
  std::call_once(once, [] {
    meshopt_encodeVertexVersion(0);
    meshopt_encodeIndexVersion(1);
  });
  const size_t count = plain.size() / stride;
  Bytes packed;
  const auto room = [&](size_t bound) {
    packed.resize(bound);
    return reinterpret_cast<uint8_t*>(packed.data());
  };
  if (mode == kAttributesMode) {
    const size_t bound = meshopt_encodeVertexBufferBound(count, stride);
    packed.resize(meshopt_encodeVertexBuffer(room(bound), bound, plain.data(), count, stride));
    return packed;
  }
  std::vector<uint32_t> indices(count);
  for (size_t i = 0; i < count; ++i) std::memcpy(&indices[i], &plain[i * stride], stride);
  const size_t vertices = size_t{std::ranges::max(indices)} + 1;
  if (mode == kTrianglesMode) {
    const size_t bound = meshopt_encodeIndexBufferBound(count, vertices);
    packed.resize(meshopt_encodeIndexBuffer(room(bound), bound, indices.data(), count));
  } else {
    const size_t bound = meshopt_encodeIndexSequenceBound(count, vertices);
    packed.resize(meshopt_encodeIndexSequence(room(bound), bound, indices.data(), count));
  }
  return packed;
}

// The library's own encoder picks an exponent for each vertex, and would round them again.
Bytes FilterExponential(ByteView floats, int exponent) {
  Bytes filtered;
  for (size_t at = 0; at < floats.size(); at += sizeof(float)) {
    const auto steps = static_cast<int32_t>(std::ldexp(LoadRaw<float>(floats, at), -exponent));
    AppendRaw(filtered, (static_cast<uint32_t>(steps) & 0xFFFFFF) | static_cast<uint32_t>(exponent)
                                                                        << 24);
  }
  return filtered;
}

}  // namespace databuild::model
