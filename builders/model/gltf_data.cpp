#include "builders/model/gltf_data.h"

#include <fmt/core.h>

#include "builders/model/errors.h"
#include "builders/model/json_tree.h"
#include "builders/model/meshopt_views.h"
#include "builders/model/uri.h"

namespace databuild::model {
namespace {

// A few bytes of JSON can declare any number of zeros, or read one view over and over.
constexpr uint64_t kMaxAccessorBytes = uint64_t{1} << 30;

// Sizes stay below 2^32, so that no product or sum of them overflows. An absent one is 0.
Result<uint64_t> ReadSize(const Json& object, std::string_view key, uint64_t least = 0) {
  const Json* value = object.Find(key);
  const std::optional<uint64_t> size = value != nullptr ? value->AsUint() : uint64_t{0};
  if (size && *size >= least && *size <= UINT32_MAX) return *size;
  return Invalid(fmt::format("'{}' must be a whole number from {} to {}", key, least, UINT32_MAX),
                 value != nullptr ? value->at : object.at);
}

}  // namespace

Result<GltfData> GltfData::Load(const GltfFile& file, const Job& job) {
  GltfData data;
  std::vector<ByteView> buffers;
  for (const Json& buffer : file.root["buffers"].items) {
    if (IsFallbackBuffer(buffer)) {
      buffers.emplace_back();
      continue;
    }
    const bool has_chunk = buffers.empty() && file.chunks;
    DB_ASSIGN(const uint64_t length, ReadSize(buffer, "byteLength"));
    DB_ASSIGN(const ByteView bytes,
              data.FindBuffer(buffer, has_chunk ? file.chunks->binary : std::nullopt, job));
    if (bytes.size() < length) {
      const std::string& uri = buffer["uri"].text;
      const std::string name = uri.empty() || IsDataUri(uri) ? std::to_string(buffers.size())
                                                             : "'" + UriToPath(uri) + "'";
      return CutOff(fmt::format("buffer {} has {} of its {} bytes", name, bytes.size(), length),
                    buffer.at);
    }
    buffers.push_back(bytes);
  }
  for (const Json& view : file.root["bufferViews"].items) DB_TRY(data.AddView(view, buffers));
  return data;
}

Status GltfData::AddView(const Json& view, const std::vector<ByteView>& buffers) {
  const Json* compressed = view["extensions"].Find(kMeshoptExtension);
  const Json& place = compressed != nullptr ? *compressed : view;
  if (place["buffer"].AsUint().value_or(buffers.size()) >= buffers.size())
    return Invalid("a buffer view has no buffer", place.at);
  const ByteView buffer = buffers[IndexOf(place["buffer"])];
  DB_ASSIGN(const uint64_t offset, ReadSize(place, "byteOffset"));
  DB_ASSIGN(const uint64_t length, ReadSize(place, "byteLength"));
  DB_ASSIGN(const uint64_t stride, ReadSize(view, "byteStride"));
  if (offset + length > buffer.size()) {
    return Invalid(fmt::format("buffer view {} runs past the end of its buffer", views_.size()),
                   place.at);
  }
  views_.push_back({buffer.substr(offset, length), stride});
  if (compressed == nullptr) return {};
  DB_ASSIGN(const uint64_t count, ReadSize(place, "count", 1));
  DB_ASSIGN(const uint64_t element, ReadSize(place, "byteStride"));
  decompressed_bytes_ += count * element;
  if (decompressed_bytes_ > kMaxAccessorBytes)
    return TooLarge("compressed views may hold 1 GiB in all", place.at);
  DB_ASSIGN(Bytes plain, DecodeView(place, views_.back().bytes, count, element));
  views_.back().bytes = decoded_.emplace_back(std::move(plain));
  return {};
}

Result<ByteView> GltfData::FindBuffer(const Json& buffer, std::optional<ByteView> chunk,
                                      const Job& job) {
  const Json& uri = buffer["uri"];
  if (!uri.is_string()) {
    if (chunk) return *chunk;
    return Invalid("a buffer has neither a URI nor a GLB chunk", buffer.at);
  }
  if (IsDataUri(uri.text)) {
    std::optional<Bytes> bytes = DecodeDataUri(uri.text);
    if (!bytes) return Invalid("a buffer's data: URI is malformed", uri.at);
    return ByteView(decoded_.emplace_back(*std::move(bytes)));
  }
  const std::string name = UriToPath(uri.text);
  const InputLink* link = job.source().Find(LinkKind::kInclude, name);
  if (link != nullptr && link->file) return ByteView(job.files[*link->file].bytes);
  return Error(codes::kModelBuffer, fmt::format("the buffer '{}' is missing", name),
               "add the file, or correct its URI", uri.at);
}

Result<Bytes> GltfData::ReadElements(const Json& place, ElementType type, uint64_t count) const {
  const Json& index = place["bufferView"];
  if (index.is_null()) return Invalid("sparse data has no buffer view", place.at);
  const View& view = views_[IndexOf(index)];
  const size_t size = type.size();
  const size_t padded = type.stride();
  const uint64_t stride = view.stride != 0 ? view.stride : size;
  DB_ASSIGN(const uint64_t offset, ReadSize(place, "byteOffset"));
  if (stride < size || offset + (count - 1) * stride + size > view.bytes.size()) {
    return Invalid(fmt::format("{} elements of {} bytes do not fit in buffer view {}", count, size,
                               index.text),
                   place.at);
  }
  Bytes elements(count * padded, '\0');
  for (size_t i = 0; i < count; ++i) {
    std::memcpy(&elements[i * padded], &view.bytes[offset + i * stride], size);
  }
  return elements;
}

Status GltfData::ApplySparse(const Json& sparse, Accessor& accessor) const {
  DB_ASSIGN(const uint64_t count, ReadSize(sparse, "count", 1));
  const auto index_type = ElementType::Parse(sparse["indices"]["componentType"], "SCALAR");
  if (!index_type || !index_type->is_index()) {
    return Invalid("sparse indices must be unsigned integers", sparse.at);
  }
  DB_ASSIGN(const Bytes indices, ReadElements(sparse["indices"], *index_type, count));
  DB_ASSIGN(const Bytes values, ReadElements(sparse["values"], accessor.type, count));
  const size_t stride = accessor.type.stride();
  for (size_t i = 0; i < count; ++i) {
    const auto index = LoadRaw<uint32_t>(indices, i * sizeof(uint32_t));
    if (index >= accessor.count()) {
      return Invalid(fmt::format("the sparse index {} is beyond its accessor's {} elements", index,
                                 accessor.count()),
                     sparse.at);
    }
    std::memcpy(&accessor.data[index * stride], &values[i * stride], stride);
  }
  return {};
}

Result<std::vector<Accessor>> GltfData::ReadAccessors(const Json& root) const {
  std::vector<Accessor> accessors;
  uint64_t total = 0;
  for (const Json& json : root["accessors"].items) {
    const auto type = ElementType::Parse(json["componentType"], json["type"].text);
    if (!type) return Invalid("an accessor's type or componentType is unknown", json.at);
    DB_ASSIGN(const uint64_t count, ReadSize(json, "count", 1));
    total += count * type->stride();
    if (total > kMaxAccessorBytes) return TooLarge("accessors may hold 1 GiB in all", json.at);
    Accessor accessor{.json = json, .type = *type};
    if (json["bufferView"].is_null()) {
      accessor.data.resize(count * type->stride());
    } else {
      DB_ASSIGN(accessor.data, ReadElements(json, *type, count));
    }
    if (const Json* sparse = json.Find("sparse")) DB_TRY(ApplySparse(*sparse, accessor));
    accessors.push_back(std::move(accessor));
  }
  return accessors;
}

}  // namespace databuild::model
