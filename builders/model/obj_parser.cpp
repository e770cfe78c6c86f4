// Ours, because tinyobjloader takes a malformed number for 0 and names no lines.
#include "builders/model/obj_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "builders/model/errors.h"
#include "builders/model/model.h"
#include "builders/model/polygon.h"
#include "builders/model/wavefront_text.h"
#include "core/text.h"

namespace databuild::model {
namespace {

// Of a position without a colour, in a file where others have one.
constexpr float kNoColor = -std::numeric_limits<float>::infinity();
// Colours beyond this are taken to run to 255.
constexpr float kLargestUnitColor = 2;

// As C libraries print it: "nan", "-nan(ind)", "-1.#IND00".
bool IsNan(std::string_view word) {
  return AsciiLower(word).find("nan") != std::string::npos ||
         word.find(".#") != std::string_view::npos;
}

// "v/vt/vn". A part may be empty or 0, which exporters write for "none"; both give 0.
std::optional<std::array<int, 3>> ParseCorner(std::string_view word) {
  std::array<int, 3> numbers{};
  const char* at = word.data();
  const char* const end = at + word.size();
  for (int& number : numbers) {
    const auto [after, error] = std::from_chars(at, end, number);
    if (error == std::errc()) at = after;
    if (at != end && *at++ != '/') return std::nullopt;
  }
  if (at != end || numbers[0] == 0) return std::nullopt;
  return numbers;
}

// Numbers count from 1, or back from the `count` entries so far.
int IndexFor(int number, size_t count) {
  constexpr int kBeforeFirst = -2;
  if (number >= 0) return number - 1;
  const int index = number + static_cast<int>(count);
  return index >= 0 ? index : kBeforeFirst;
}

// Exporters write sRGB, and glTF's vertex colours are linear.
void MakeLinear(std::vector<float>& colors) {
  const double full = std::ranges::max(colors) > kLargestUnitColor ? 255 : 1;
  for (float& color : colors) {
    const double srgb = color == kNoColor ? 1 : std::clamp(color / full, 0.0, 1.0);
    color =
        static_cast<float>(srgb <= 0.04045 ? srgb / 12.92 : std::pow((srgb + 0.055) / 1.055, 2.4));
  }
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
    if (!file_.colors.empty()) {
      file_.colors.resize(file_.positions.size(), kNoColor);
      MakeLinear(file_.colors);
    }
    for (const ObjRun& run : file_.runs) {
      for (const ObjElement& element : run.elements) DB_TRY(CheckCorners(element));
    }
    return std::move(file_);
  }

 private:
  Status Read(const Statement& statement) {
    const std::string_view keyword = statement.keyword;
    std::string_view arguments = statement.arguments;
    if (keyword == "v") return ReadNumbers(statement, 3, 3, file_.positions);
    if (keyword == "vn") return ReadNumbers(statement, 3, 3, file_.normals);
    if (keyword == "vt") return ReadNumbers(statement, 1, 2, file_.texcoords);
    if (keyword == "f") return ReadElement(statement, kTriangles);
    if (keyword == "l") return ReadElement(statement, kLines);
    if (keyword == "p") return ReadElement(statement, kPoints);
    if (keyword == "s") {
      smoothing_group_ = arguments == "on" ? 1 : 0;
      std::from_chars(arguments.data(), arguments.data() + arguments.size(), smoothing_group_);
    } else if (keyword == "mtllib") {
      for (const std::string_view name : LibraryNames(arguments)) {
        file_.libraries.push_back({std::string(name), statement.PositionOf(name)});
      }
    } else if (keyword == "o" || keyword == "g" || keyword == "usemtl") {
      if (keyword == "o") names_.group.clear();
      if (keyword == "usemtl") names_.material_at = statement.PositionOf(arguments);
      (keyword == "o"   ? names_.object
       : keyword == "g" ? names_.group
                        : names_.material) = arguments;
      if (!file_.foreign_name && !IsUtf8(arguments)) {
        file_.foreign_name = {std::string(arguments), statement.PositionOf(arguments)};
      }
      starts_run_ = true;
    }
    return {};
  }

  template <typename Number>
  Status ReadNumbers(const Statement& statement, size_t least, size_t kept,
                     std::vector<Number>& list) {
    const bool is_position = statement.keyword == "v";
    std::array<double, 6> numbers{};
    size_t count = 0;
    for (std::string_view rest = statement.arguments; !rest.empty(); ++count) {
      const std::string_view word = TakeWord(rest);
      const std::optional<double> number = ParseNumber(word);
      if (!number && (is_position || !IsNan(word))) {
        return Invalid(fmt::format("'{}' is not a number", word), statement.PositionOf(word));
      }
      if (count < numbers.size()) numbers[count] = number.value_or(0);
    }
    if (is_position && count >= numbers.size()) {
      file_.colors.resize(list.size(), kNoColor);
      file_.colors.insert(file_.colors.end(), numbers.begin() + 3, numbers.end());
    }
    for (size_t i = 0; i < kept; ++i) list.push_back(static_cast<Number>(numbers[i]));
    if (count >= least) return {};
    return Incomplete(fmt::format("'{}' has {} of its {} numbers", statement.keyword, count, least),
                      statement);
  }

  Status ReadElement(const Statement& statement, uint8_t mode) {
    ObjElement element{mode, static_cast<uint32_t>(file_.corners.size()), 0, statement.at.line,
                       smoothing_group_};
    std::string_view first;
    std::string_view word;
    for (std::string_view rest = statement.arguments; !rest.empty(); ++element.count) {
      word = TakeWord(rest);
      if (first.empty()) first = word;
      const auto numbers = ParseCorner(word);
      if (!numbers) {
        return Invalid(fmt::format("'{}' is not a corner such as 1, 1/2, 1//3 or 1/2/3", word),
                       statement.PositionOf(word));
      }
      const auto [position, texcoord, normal] = *numbers;
      file_.corners.push_back({IndexFor(position, file_.positions.size() / 3),
                               IndexFor(texcoord, file_.texcoords.size() / 2),
                               IndexFor(normal, file_.normals.size() / 3)});
    }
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
    return {};
  }

  Diagnostic Incomplete(std::string cause, const Statement& statement) const {
    return (ends_file_ ? CutOff : Invalid)(std::move(cause), statement.at);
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
  /// The names in force, without elements.
  ObjRun names_;
  uint32_t smoothing_group_ = 0;
  bool starts_run_ = true;
  /// The statement being read has no line end after it.
  bool ends_file_ = false;
};

}  // namespace

Result<ObjFile> ParseObj(ByteView bytes) {
  DB_ASSIGN(const std::string text, ReadWavefrontText(bytes));
  return ObjParser().Parse(text);
}

}  // namespace databuild::model
