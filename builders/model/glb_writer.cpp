#include "builders/model/glb_writer.h"

#include <algorithm>
#include <cmath>

#include "builders/model/errors.h"
#include "builders/model/extensions.h"
#include "builders/model/glb.h"
#include "builders/model/json_tree.h"
#include "builders/model/meshopt_views.h"

namespace databuild::model {
namespace {

constexpr int kArrayBuffer = 34962;
constexpr int kElementArrayBuffer = 34963;
// About what the extension adds to a view's JSON.
constexpr size_t kCompressionOverhead = 160;

// An accessor or a buffer view serves only one of these, as Khronos's validator demands.
enum class Usage : uint8_t { kVertices, kIndices, kTimes, kKeyframes, kSkin, kSparse, kOther };

struct AccessorUse {
  std::string_view path;
  Usage usage;
};

constexpr AccessorUse kUses[] = {
    {"meshes/*/primitives/*/attributes/*", Usage::kVertices},
    {"meshes/*/primitives/*/targets/*/*", Usage::kVertices},
    {"meshes/*/primitives/*/indices", Usage::kIndices},
    {"animations/*/samplers/*/input", Usage::kTimes},
    {"animations/*/samplers/*/output", Usage::kKeyframes},
    {"skins/*/inverseBindMatrices", Usage::kSkin},
    {"nodes/*/extensions/EXT_mesh_gpu_instancing/attributes/*", Usage::kOther},
};

constexpr std::string_view kUsesWithBounds[] = {"meshes/*/primitives/*/attributes/POSITION",
                                                "meshes/*/primitives/*/targets/*/POSITION",
                                                "animations/*/samplers/*/input"};

// How a view is compressed. Without a mode, it is not.
struct Packing {
  std::string_view mode;
  size_t stride = 0;
  bool is_exponential = false;

  auto Key() const { return std::tuple(mode, stride, is_exponential); }
};

Status SetBounds(const Accessor& accessor, Json& json) {
  Json min = Json::Array();
  Json max = Json::Array();
  const size_t count = accessor.count();
  for (size_t component = 0; component < accessor.type.rows * accessor.type.columns; ++component) {
    double low = accessor.Value(0, component);
    double high = low;
    for (size_t element = 0; element < count; ++element) {
      const double value = accessor.Value(element, component);
      if (!std::isfinite(value)) return Invalid("an accessor holds NaN or infinity", json.at);
      low = std::min(low, value);
      high = std::max(high, value);
    }
    min.Push(low);
    max.Push(high);
  }
  Member(json, "min") = std::move(min);
  Member(json, "max") = std::move(max);
  return {};
}

// Numbers the entries of a list, around those whose indices are pinned.
class FreeIndices {
 public:
  template <typename Pinned>
  size_t Next(const Pinned& pinned) {
    while (pinned.contains(next_)) ++next_;
    return next_++;
  }

 private:
  size_t next_ = 0;
};

class GlbWriter {
 public:
  GlbWriter(Model model, Compression compression)
      : model_(std::move(model)),
        compression_(compression),
        views_(std::move(model_.pinned_views)) {
    for (const auto& [index, view] : views_) pinned_views_.insert(index);
  }

  Result<Bytes> Write() {
    DB_TRY(WriteAccessors());
    model_.accessors.clear();
    const std::vector<Json*> images = Select(model_.root, "images/*");
    for (auto& [image, bytes] : model_.kept_images) {
      images[image]->Add("bufferView", AddView({Json::Object(), std::move(bytes)}));
    }
    const Bytes binary = JoinViews();
    // glTF allows no empty list, though exporters write them.
    std::erase_if(model_.root.members, [](const JsonMember& member) {
      return member.key != "extras" && member.value.is_array() && member.value.items.empty();
    });
    return MakeGlb(WriteJson(model_.root), binary);
  }

 private:
  Status WriteAccessors() {
    for (const std::string_view path : kUsesWithBounds) {
      for (const Json* index : Select(model_.root, path)) needs_bounds_.insert(IndexOf(*index));
    }
    for (const Json* primitive : Select(model_.root, "meshes/*/primitives/*")) {
      const Json* indices = primitive->Find("indices");
      if (indices != nullptr && !IsTriangleList(model_, *primitive))
        not_triangles_.insert(IndexOf(*indices));
    }
    for (const AccessorUse& use : kUses) {
      for (Json* index : Select(model_.root, use.path)) {
        DB_ASSIGN(*index, WriteAccessor(IndexOf(*index), use.usage));
      }
    }
    for (const size_t index : model_.pinned_accessors) {
      if (!accessors_.contains(index)) DB_TRY(WriteAccessor(index, Usage::kOther));
    }
    const Json filler = Json::Object()
                            .Add("componentType", static_cast<int>(Component::kUint8))
                            .Add("type", "SCALAR")
                            .Add("count", 1);
    std::vector<Json>& list = Member(model_.root, "accessors", Json::Array()).items;
    for (auto& [index, json] : accessors_) {
      list.resize(index, filler);
      list.push_back(std::move(json));
    }
    return {};
  }

  Result<size_t> WriteAccessor(size_t source, Usage usage) {
    if (const auto found = written_.find({source, usage}); found != written_.end()) {
      return found->second;
    }
    const Accessor& accessor = model_.accessors[source];
    Json json = accessor.json;
    if (needs_bounds_.contains(source) || !json["min"].is_null() || !json["max"].is_null()) {
      DB_TRY(SetBounds(accessor, json));
    }
    const bool was_sparse = !json["sparse"].is_null() && usage != Usage::kIndices;
    for (const char* key : {"bufferView", "byteOffset", "sparse"}) Erase(json, key);
    Member(json, "count") = accessor.count();
    if (!was_sparse || !PlaceSparse(accessor, json)) PlaceDense(source, usage, json);

    const bool stays = model_.pinned_accessors.contains(source) && !accessors_.contains(source);
    const size_t index = stays ? source : free_accessors_.Next(model_.pinned_accessors);
    accessors_[index] = std::move(json);
    return written_[{source, usage}] = index;
  }

  Packing PackingOf(size_t source, Usage usage) const {
    const Accessor& accessor = model_.accessors[source];
    const Packing packing{usage != Usage::kIndices          ? kAttributesMode
                          : not_triangles_.contains(source) ? kIndicesMode
                                                            : kTrianglesMode,
                          usage == Usage::kVertices ? accessor.type.stride() : accessor.type.size(),
                          accessor.grid.has_value()};
    const bool packs =
        compression_ == Compression::kMeshopt && ModeTakes(packing.mode, packing.stride);
    return packs ? packing : Packing{};
  }

  void PlaceDense(size_t source, Usage usage, Json& json) {
    const Accessor& accessor = model_.accessors[source];
    const size_t stride = accessor.type.stride();
    const Packing packing = PackingOf(source, usage);
    if (usage == Usage::kVertices || stride == accessor.type.size()) {
      Place(accessor.data, usage, usage == Usage::kVertices ? stride : 0, json, packing);
    } else {
      Bytes packed;
      packed.reserve(accessor.count() * accessor.type.size());
      for (size_t at = 0; at < accessor.data.size(); at += stride)
        packed.append(accessor.data, at, accessor.type.size());
      Place(packed, usage, 0, json, packing);
    }
    if (packing.is_exponential)
      filtered_[IndexOf(json["bufferView"])] += FilterExponential(accessor.data, *accessor.grid);
  }

  // Stores only what is not zero, if that is smaller.
  bool PlaceSparse(const Accessor& accessor, Json& json) {
    Bytes indices;
    Bytes values;
    const size_t count = accessor.count();
    for (uint32_t i = 0; i < count; ++i) {
      const ByteView element(&accessor.data[i * accessor.type.stride()], accessor.type.size());
      const bool would_be_empty = i + 1 == count && indices.empty();
      if (element.find_first_not_of('\0') == ByteView::npos && !would_be_empty) continue;
      AppendRaw(indices, i);
      values += element;
    }
    if (indices.size() + values.size() >= count * accessor.type.size()) return false;
    Json sparse = Json::Object().Add("count", indices.size() / sizeof(uint32_t));
    Place(indices, Usage::kSparse, 0,
          Member(sparse, "indices",
                 Json::Object().Add("componentType", static_cast<int>(Component::kUint32))));
    Place(values, Usage::kSparse, 0, Member(sparse, "values", Json::Object()));
    json.Add("sparse", std::move(sparse));
    return true;
  }

  // Appends to the one view of this usage, stride and packing, and says where in `json`.
  void Place(ByteView bytes, Usage usage, size_t stride, Json& json, const Packing& packing = {}) {
    const auto [shared, is_new] = shared_views_.try_emplace({usage, stride, packing.Key()});
    if (is_new) {
      Json view = Json::Object();
      if (usage == Usage::kVertices) view.Add("byteStride", stride).Add("target", kArrayBuffer);
      if (usage == Usage::kIndices) view.Add("target", kElementArrayBuffer);
      shared->second = AddView({std::move(view), {}});
      if (!packing.mode.empty()) packings_[shared->second] = packing;
    }
    Bytes& view = views_[shared->second].bytes;
    // Padding would split a triangle, and whole elements are aligned as it is.
    if (packing.mode.empty()) view.resize(AlignTo4(view.size()));
    json.Add("bufferView", shared->second);
    if (!view.empty()) json.Add("byteOffset", view.size());
    view += bytes;
  }

  size_t AddView(KeptView view) {
    const size_t index = free_views_.Next(pinned_views_);
    views_[index] = std::move(view);
    return index;
  }

  // Moves a view to the fallback buffer, and leaves in it the bytes to store, if they are fewer.
  bool Compress(size_t index, KeptView& view, size_t offset) {
    const auto found = packings_.find(index);
    if (found == packings_.end()) return false;
    const Packing& packing = found->second;
    Bytes packed = EncodeView(packing.mode, packing.is_exponential ? filtered_[index] : view.bytes,
                              packing.stride);
    if (packed.size() + kCompressionOverhead >= view.bytes.size()) return false;
    Json extension = Json::Object();
    Locate(extension, 0, offset, packed.size());
    extension.Add("byteStride", packing.stride).Add("count", view.bytes.size() / packing.stride);
    extension.Add("mode", packing.mode);
    if (packing.is_exponential) extension.Add("filter", kExponentialFilter);
    Locate(view.json, 1, fallback_size_, view.bytes.size());
    view.json.Add("extensions", Json::Object().Add(std::string(kMeshoptExtension), extension));
    fallback_size_ += AlignTo4(view.bytes.size());
    view.bytes = std::move(packed);
    return true;
  }

  static void Locate(Json& json, int buffer, size_t offset, size_t length) {
    Member(json, "buffer") = buffer;
    Member(json, "byteOffset") = offset;
    Member(json, "byteLength") = length;
  }

  void AddFallbackBuffer() {
    const std::string name(kMeshoptExtension);
    const Json mark = Json::Object().Add(name, Json::Object().Add("fallback", true));
    Append(model_.root, "buffers",
           Json::Object().Add("byteLength", fallback_size_).Add("extensions", mark));
    for (const char* list : {"extensionsUsed", "extensionsRequired"})
      DeclareExtension(model_.root, list, name);
  }

  Bytes JoinViews() {
    Bytes binary;
    size_t most = 0;
    for (const auto& [index, view] : views_) most += AlignTo4(view.bytes.size());
    binary.reserve(most);
    const Json filler = Json::Object().Add("buffer", 0).Add("byteLength", 1);
    std::vector<Json>& list = Member(model_.root, "bufferViews", Json::Array()).items;
    for (auto& [index, view] : views_) {
      binary.resize(AlignTo4(binary.size()));
      if (!Compress(index, view, binary.size()))
        Locate(view.json, 0, binary.size(), view.bytes.size());
      binary += std::exchange(view.bytes, {});
      list.resize(index, filler);
      list.push_back(std::move(view.json));
    }
    if (!binary.empty()) {
      Append(model_.root, "buffers", Json::Object().Add("byteLength", binary.size()));
    }
    if (fallback_size_ > 0) AddFallbackBuffer();
    return binary;
  }

  Model model_;
  const Compression compression_;
  /// The output's lists, by index. A gap below a pinned entry gets a filler.
  std::map<size_t, KeptView> views_;
  std::map<size_t, Json> accessors_;
  std::set<size_t> pinned_views_;
  FreeIndices free_views_;
  FreeIndices free_accessors_;
  std::set<size_t> needs_bounds_;
  std::map<std::pair<size_t, Usage>, size_t> written_;
  std::map<std::tuple<Usage, size_t, decltype(Packing().Key())>, size_t> shared_views_;
  /// Index accessors whose order the triangle codec may not change.
  std::set<size_t> not_triangles_;
  /// By view.
  std::map<size_t, Packing> packings_;
  std::map<size_t, Bytes> filtered_;
  size_t fallback_size_ = 0;
};

}  // namespace

std::map<size_t, size_t> CountAccessorUses(const Model& model) {
  std::map<size_t, size_t> uses;
  for (const AccessorUse& use : kUses) {
    for (const Json* index : Select(model.root, use.path)) ++uses[IndexOf(*index)];
  }
  for (const size_t index : model.pinned_accessors) ++uses[index];
  return uses;
}

Result<Bytes> WriteGlb(Model model, Compression compression) {
  return GlbWriter(std::move(model), compression).Write();
}

}  // namespace databuild::model
