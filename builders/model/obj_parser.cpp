// tinyobjloader reads the numbers and resolves the indices. It takes a malformed number for 0, and
// names no lines, so each statement is checked here first and only geometry is handed on.
#include "builders/model/obj_parser.h"

#include <fmt/core.h>
#include <tiny_obj_loader.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>

#include "builders/model/errors.h"
#include "builders/model/model.h"
#include "builders/model/wavefront_text.h"
#include "core/text.h"

namespace databuild::model {
namespace {

constexpr size_t kMaxObjBytes = size_t{1} << 30;
// Cutting a polygon takes time that grows with the square of this.
constexpr uint32_t kMaxPolygonCorners = 4096;

// As C libraries print it: "nan", "-nan(ind)", "-1.#IND00".
bool IsNan(std::string_view word) {
  return AsciiLower(word).find("nan") != std::string::npos ||
         word.find(".#") != std::string_view::npos;
}

// Appends "v/vt/vn" without the parts that are empty or 0, which exporters write for "none".
bool AppendCorner(std::string_view word, std::string& out) {
  for (size_t part = 0; !word.empty(); ++part) {
    const std::string_view digits = word.substr(0, word.find('/'));
    word.remove_prefix(std::min(digits.size() + 1, word.size()));
    int index = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), index);
    const bool is_number = error == std::errc() && end == digits.data() + digits.size();
    if (part > 2 || (!is_number && !digits.empty()) || (part == 0 && index == 0)) return false;
    if (index != 0) out += digits;
    out += '/';
  }
  out.resize(out.find_last_not_of('/') + 1);
  return true;
}

class ObjParser {
 public:
  Result<ObjFile> Parse(std::string_view text) {
    StatementReader reader(text);
    while (const std::optional<Statement> statement = reader.Next()) {
      ends_file_ = statement->line.data() + statement->line.size() == text.data() + text.size();
      DB_TRY(Read(*statement));
    }
    if (file_.runs.empty()) return Empty("the file has no faces, lines or points");
    DB_TRY(LoadGeometry());
    for (const ObjRun& run : file_.runs) {
      for (const ObjElement& element : run.elements) DB_TRY(CheckCorners(element));
    }
    return std::move(file_);
  }

 private:
  Status Read(const Statement& statement) {
    const std::string& keyword = statement.keyword;
    std::string_view arguments = statement.arguments;
    if (keyword == "v" || keyword == "vn") return ReadNumbers(statement, 3);
    if (keyword == "vt") return ReadNumbers(statement, 1);
    if (keyword == "f") return ReadElement(statement, kTriangles);
    if (keyword == "l") return ReadElement(statement, kLines);
    if (keyword == "p") return ReadElement(statement, kPoints);
    if (keyword == "s") {
      smoothing_group_ = arguments == "on" ? 1 : 0;
      std::from_chars(arguments.data(), arguments.data() + arguments.size(), smoothing_group_);
    } else if (keyword == "mtllib") {
      for (const auto name : LibraryNames(arguments)) file_.libraries.emplace_back(name);
    } else if (keyword == "o" || keyword == "g" || keyword == "usemtl") {
      if (keyword == "o") names_.group.clear();
      if (keyword == "usemtl") names_.material_at = statement.PositionOf(arguments);
      (keyword == "o"   ? names_.object
       : keyword == "g" ? names_.group
                        : names_.material) = arguments;
      starts_run_ = true;
    }
    return {};
  }

  Status ReadNumbers(const Statement& statement, size_t least) {
    const bool is_position = statement.keyword == "v";
    geometry_ += statement.keyword;
    size_t count = 0;
    for (std::string_view rest = statement.arguments; !rest.empty(); ++count) {
      const std::string_view word = TakeWord(rest);
      const bool is_number = ParseNumber(word).has_value();
      if (!is_number && (is_position || !IsNan(word))) {
        return Invalid(fmt::format("'{}' is not a number", word), statement.PositionOf(word));
      }
      geometry_.append(" ").append(is_number ? word : "0");
    }
    geometry_ += '\n';
    has_colors_ = has_colors_ || (is_position && count >= 6);
    if (count >= least) return {};
    return Incomplete(fmt::format("'{}' has {} of its {} numbers", statement.keyword, count, least),
                      statement);
  }

  Status ReadElement(const Statement& statement, uint8_t mode) {
    ObjElement element{mode, corner_count_, 0, statement.at.line, smoothing_group_};
    // As points, corners come back in one list, however many a face has.
    geometry_ += 'p';
    std::string_view first;
    std::string_view word;
    for (std::string_view rest = statement.arguments; !rest.empty(); ++element.count) {
      word = TakeWord(rest);
      if (first.empty()) first = word;
      geometry_ += ' ';
      if (!AppendCorner(word, geometry_)) {
        return Invalid(fmt::format("'{}' is not a corner such as 1, 1/2, 1//3 or 1/2/3", word),
                       statement.PositionOf(word));
      }
    }
    geometry_ += '\n';
    if (ends_file_ && (std::ranges::count(word, '/') != std::ranges::count(first, '/') ||
                       word.ends_with('/') != first.ends_with('/'))) {
      return CutOff("the file ends inside a corner", statement.PositionOf(word));
    }
    // Old exporters write a loose edge as a face.
    if (mode == kTriangles && element.count == 2 && !ends_file_) element.mode = kLines;
    const uint32_t least = element.mode == kTriangles ? 3 : element.mode == kLines ? 2 : 1;
    if (element.count < least) {
      return Incomplete(fmt::format("'{}' has {} of the {} corners that it needs",
                                    statement.keyword, element.count, least),
                        statement);
    }
    if (mode == kTriangles && element.count > kMaxPolygonCorners) {
      return TooLarge(fmt::format("a face may have {} corners at most", kMaxPolygonCorners),
                      statement.at);
    }
    if (std::exchange(starts_run_, false)) file_.runs.push_back(names_);
    file_.runs.back().elements.push_back(element);
    corner_count_ += element.count;
    return {};
  }

  Diagnostic Incomplete(std::string cause, const Statement& statement) const {
    return (ends_file_ ? CutOff : Invalid)(std::move(cause), statement.at);
  }

  Status LoadGeometry() {
    std::istringstream stream(std::move(geometry_));
    tinyobj::attrib_t attributes;
    std::vector<tinyobj::shape_t> shapes;
    std::vector<tinyobj::material_t> materials;
    std::string warning;
    std::string error;
    if (!tinyobj::LoadObj(&attributes, &shapes, &materials, &warning, &error, &stream) ||
        shapes.size() != 1 || shapes[0].points.indices.size() != corner_count_) {
      return Invalid(fmt::format("the geometry cannot be read: {}", Trim(error)));
    }
    file_.positions = std::move(attributes.vertices);
    file_.normals = std::move(attributes.normals);
    file_.texcoords = std::move(attributes.texcoords);
    if (has_colors_) file_.colors = std::move(attributes.colors);
    for (const auto* list : {&file_.positions, &file_.normals, &file_.texcoords, &file_.colors}) {
      if (!std::ranges::all_of(*list, [](float value) { return std::isfinite(value); })) {
        return Invalid("a number is out of range");
      }
    }
    file_.corners.reserve(corner_count_);
    for (const tinyobj::index_t& index : shapes[0].points.indices) {
      file_.corners.push_back({index.vertex_index, index.texcoord_index, index.normal_index});
    }
    return {};
  }

  Status CheckCorners(const ObjElement& element) {
    const auto check = [&](int index, int least, size_t count, const char* keyword) -> Status {
      if (index >= least && index < static_cast<int64_t>(count)) return {};
      return Invalid(
          fmt::format("a corner names a '{}' that is not among the file's {}", keyword, count),
          {element.line, 1});
    };
    for (ObjCorner& corner : std::span(&file_.corners[element.first], element.count)) {
      // Some exporters number texture coordinates or normals without writing any.
      if (file_.texcoords.empty()) corner.texcoord = -1;
      if (file_.normals.empty()) corner.normal = -1;
      DB_TRY(check(corner.position, 0, file_.positions.size() / 3, "v"));
      DB_TRY(check(corner.texcoord, -1, file_.texcoords.size() / 2, "vt"));
      DB_TRY(check(corner.normal, -1, file_.normals.size() / 3, "vn"));
    }
    return {};
  }

  ObjFile file_;
  std::string geometry_;
  /// The names in force, without elements.
  ObjRun names_;
  uint32_t smoothing_group_ = 0;
  uint32_t corner_count_ = 0;
  bool starts_run_ = true;
  bool has_colors_ = false;
  /// The statement being read has no line end after it.
  bool ends_file_ = false;
};

}  // namespace

Result<ObjFile> ParseObj(ByteView bytes) {
  if (bytes.size() > kMaxObjBytes) return TooLarge("an OBJ file may be 1 GiB at most");
  DB_ASSIGN(const std::string text, ReadWavefrontText(bytes));
  return ObjParser().Parse(text);
}

}  // namespace databuild::model
