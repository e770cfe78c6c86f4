#pragma once
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "core/result.h"

namespace databuild::model {

/// Indices from 0 that are in range, or -1 for what the corner lacks.
struct ObjCorner {
  int position = -1;
  int texcoord = -1;
  int normal = -1;
};

/// A face, a line strip or a list of points.
struct ObjElement {
  /// kTriangles, kLines or kPoints.
  uint8_t mode = 0;
  /// A range of ObjFile::corners.
  uint32_t first = 0;
  uint32_t count = 0;
  uint32_t line = 0;
  /// 0 for a flat face.
  uint32_t smoothing_group = 0;
};

/// Elements that follow each other with one object, group and material. A name may be empty.
struct ObjRun {
  std::string object;
  std::string group;
  std::string material;
  Position material_at;
  std::vector<ObjElement> elements;
};

struct ObjName {
  std::string text;
  Position at;
};

struct ObjFile {
  /// Three finite numbers to an entry, or two for `texcoords`.
  std::vector<double> positions;
  std::vector<float> normals;
  std::vector<float> texcoords;
  /// Linear, from 0 to 1. One for each position, or none at all.
  std::vector<float> colors;
  std::vector<ObjCorner> corners;
  std::vector<ObjRun> runs;
  std::vector<ObjName> libraries;
  /// The first name of an object, group or material that is not UTF-8.
  std::optional<ObjName> foreign_name;

  std::span<const ObjCorner> CornersOf(const ObjElement& element) const {
    return {&corners[element.first], element.count};
  }
};

/// A file with no elements is an error.
Result<ObjFile> ParseObj(ByteView bytes);

}  // namespace databuild::model
