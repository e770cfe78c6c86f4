#include "builders/model/quantize.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "builders/model/extensions.h"
#include "builders/model/json_tree.h"

namespace databuild::model {
namespace {

// A mesh's grid has at least 2^14 steps across it, and none is longer than 2^-10, a millimetre.
constexpr int kGridBits = 14;
constexpr int kCoarsestGrid = -10;
constexpr int kFinestGrid = -100;
// For UVs that repeat: a quarter of a texel of a 4,096 map.
constexpr int kUvGrid = -14;
constexpr double kMostSteps = (1 << 23) - 1;
// Khronos' validator allows a little more.
constexpr double kByteUnitTolerance = 0.006;

using Element = std::array<double, 4>;
enum class Encoding : uint8_t { kGrid, kDirection, kFraction, kWeights, kRotation };

Element ElementOf(const Accessor& accessor, size_t index) {
  Element element{};
  for (size_t i = 0; i < accessor.type.rows; ++i) element[i] = accessor.Value(index, i);
  return element;
}

bool IsWithin(const Accessor& accessor, double low, double high) {
  for (size_t at = 0; at < accessor.data.size(); at += sizeof(float)) {
    const auto value = LoadRaw<float>(accessor.data, at);
    if (!(value >= low && value <= high)) return false;
  }
  return true;
}

Accessor OnGrid(Accessor accessor, int exponent) {
  for (size_t at = 0; at < accessor.data.size(); at += sizeof(float)) {
    const float steps = std::round(std::ldexp(LoadRaw<float>(accessor.data, at), -exponent));
    StoreRaw(accessor.data, at, std::ldexp(steps, exponent) + 0.0F);
  }
  accessor.grid = exponent;
  return accessor;
}

// `mend` is given each element's rounded steps, and what they were before.
template <typename T, typename Mend>
Accessor Normalized(const Accessor& from, Component component, const Mend& mend) {
  Accessor to{from.json, {.component = component, .rows = from.type.rows}};
  to.json.Set("componentType", static_cast<int>(component));
  to.json.Set("normalized", true);
  to.data.resize(from.count() * to.type.stride());
  for (size_t index = 0; index < from.count(); ++index) {
    Element exact = ElementOf(from, index);
    Element steps{};
    for (size_t i = 0; i < exact.size(); ++i)
      steps[i] = std::round(exact[i] *= std::numeric_limits<T>::max());
    mend(steps, exact);
    for (size_t i = 0; i < from.type.rows; ++i)
      StoreRaw(to.data, index * to.type.stride() + i * sizeof(T), static_cast<T>(steps[i]));
  }
  return to;
}

// Three roundings in one direction can leave it too far from length 1.
void MendDirection(Element& steps, const Element& exact) {
  const double length = std::sqrt(steps[0] * steps[0] + steps[1] * steps[1] + steps[2] * steps[2]);
  if (std::abs(length / INT8_MAX - 1) <= kByteUnitTolerance) return;
  steps[0] = steps[0] > exact[0] ? std::floor(exact[0]) : std::ceil(exact[0]);
}

void MendWeights(Element& steps, const Element&) {
  const double excess = steps[0] + steps[1] + steps[2] + steps[3] - UINT16_MAX;
  double& heaviest = *std::ranges::max_element(steps);
  if (std::abs(excess) <= 4) heaviest -= excess;
}

class Quantizer {
 public:
  explicit Quantizer(Model& model) : model_(model) {}

  void Run() {
    for (Json* mesh : Select(model_.root, "meshes/*")) {
      if (!HasUnknownExtension(*mesh)) QuantizeMesh(*mesh);
    }
    for (Json* animation : Select(model_.root, "animations/*")) {
      for (const Json* channel : Select(*animation, "channels/*")) {
        if ((*channel)["target"]["path"].text != "rotation" || (*channel)["sampler"].is_null())
          continue;
        Json& sampler = animation->At("samplers").items[IndexOf((*channel)["sampler"])];
        if (sampler["interpolation"].text == "CUBICSPLINE") continue;
        for (Json* output : Select(sampler, "output")) Replace(*output, Encoding::kRotation);
      }
    }
    if (!needs_extension_) return;
    for (const char* list : {"extensionsUsed", "extensionsRequired"})
      DeclareExtension(model_.root, list, "KHR_mesh_quantization");
  }

 private:
  void QuantizeMesh(Json& mesh) {
    // One grid for all its primitives, so that no crack opens between them.
    const double size = SizeOfMesh(model_, mesh);
    const int grid = size > 0 && std::isfinite(size)
                         ? std::clamp(std::ilogb(size) - kGridBits, kFinestGrid, kCoarsestGrid)
                         : kFinestGrid;
    for (Json* moves : Select(mesh, "primitives/*/targets/*/POSITION"))
      Replace(*moves, Encoding::kGrid, grid);
    for (Json* attributes : Select(mesh, "primitives/*/attributes")) {
      const bool has_more_weights = attributes->Find("WEIGHTS_1") != nullptr;
      for (JsonMember& attribute : attributes->members) {
        const std::string& name = attribute.key;
        if (name == "POSITION") Replace(attribute.value, Encoding::kGrid, grid);
        if (name == "NORMAL" || name == "TANGENT") Replace(attribute.value, Encoding::kDirection);
        if (name == "WEIGHTS_0" && !has_more_weights) Replace(attribute.value, Encoding::kWeights);
        if (name.starts_with("TEXCOORD_") || name.starts_with("COLOR_"))
          Replace(attribute.value, Encoding::kFraction);
        // Those that were not fractions.
        if (name.starts_with("TEXCOORD_")) Replace(attribute.value, Encoding::kGrid, kUvGrid);
      }
    }
  }

  // What does not fit the encoding stays as it is.
  void Replace(Json& index, Encoding encoding, int grid = 0) {
    const auto [place, is_new] = made_.try_emplace({IndexOf(index), encoding}, IndexOf(index));
    if (is_new) {
      std::optional<Accessor> made = Encode(model_.accessors[IndexOf(index)], encoding, grid);
      if (made) place->second = model_.Add(*std::move(made));
    }
    index = place->second;
  }

  std::optional<Accessor> Encode(const Accessor& from, Encoding encoding, int grid) {
    if (from.type.component != Component::kFloat || from.type.columns != 1) return std::nullopt;
    const auto as_rounded = [](Element&, const Element&) {};
    // Less than half a step beyond 1.
    constexpr double kOne = 1.000005;
    const double most = encoding == Encoding::kGrid ? std::ldexp(kMostSteps, grid) : kOne;
    const bool is_signed = encoding != Encoding::kFraction && encoding != Encoding::kWeights;
    if (!IsWithin(from, is_signed ? -most : 1 - kOne, most)) return std::nullopt;
    switch (encoding) {
      case Encoding::kGrid:
        return OnGrid(from, grid);
      case Encoding::kDirection:
        needs_extension_ = true;
        return Normalized<int8_t>(from, Component::kInt8, MendDirection);
      case Encoding::kFraction:
        return Normalized<uint16_t>(from, Component::kUint16, as_rounded);
      case Encoding::kWeights:
        return Normalized<uint16_t>(from, Component::kUint16, MendWeights);
      case Encoding::kRotation:
        break;
    }
    return Normalized<int16_t>(from, Component::kInt16, as_rounded);
  }

  Model& model_;
  std::map<std::pair<size_t, Encoding>, size_t> made_;
  bool needs_extension_ = false;
};

}  // namespace

void QuantizeModel(Model& model) { Quantizer(model).Run(); }

}  // namespace databuild::model
