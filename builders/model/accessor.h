#pragma once
#include <optional>
#include <span>
#include <vector>

#include "core/bytes.h"
#include "core/json.h"

namespace databuild::model {

/// glTF's `componentType` numbers.
enum class Component : uint16_t {
  kInt8 = 5120,
  kUint8 = 5121,
  kInt16 = 5122,
  kUint16 = 5123,
  kUint32 = 5125,
  kFloat = 5126,
};

/// The shape of one element of an accessor.
struct ElementType {
  Component component = Component::kFloat;
  size_t rows = 1;
  size_t columns = 1;

  /// From the values of `componentType` and `type`.
  static std::optional<ElementType> Parse(const Json& component, std::string_view type);

  size_t component_size() const;
  /// In a file, where a matrix's columns start at multiples of 4.
  size_t size() const;
  /// `size` rounded up to a multiple of 4.
  size_t stride() const;
  bool is_index() const;
};

/// An accessor with its elements read out: dense, and each padded with zeros to `type.stride()`.
struct Accessor {
  /// The accessor's object, for its type, name and extras. The writer sets all else.
  Json json;
  ElementType type;
  Bytes data;
  /// Set when it holds floats that are whole multiples of 2^grid, and below 2^23 of them.
  std::optional<int> grid;

  /// With no elements yet.
  static Accessor Of(ElementType type);
  static Accessor OfFloats(std::span<const float> values, size_t per_element);
  /// As 16 bits where they fit. `like` gives the name and extras.
  static Accessor OfIndices(std::span<const uint32_t> indices, Json like);

  size_t count() const { return data.size() / type.stride(); }
  /// As stored: a normalized integer is not scaled.
  double Value(size_t element, size_t component) const;
  bool IsFinite() const;
  /// For `type.is_index()`.
  std::vector<uint32_t> Indices() const;
};

}  // namespace databuild::model
