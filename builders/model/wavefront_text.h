// The statements of OBJ and MTL files, and the file names in them. tinyobjloader gives no
// positions, and takes a name with spaces for several, so names are read here.
#pragma once
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "builders/model/mention.h"
#include "core/result.h"

namespace databuild::model {

/// The role with which an OBJ includes a material library.
inline constexpr std::string_view kMtlRole = "mtl";

/// NormalizeText, with continued lines joined and every offset unchanged. Refuses binary files.
Result<std::string> ReadWavefrontText(ByteView bytes);

struct Statement {
  /// In lower case.
  std::string keyword;
  /// The rest, trimmed, without its comment. A view into the text.
  std::string_view arguments;
  /// The line that holds it, from its first column.
  std::string_view line;
  Position at;

  /// The position of a piece of `arguments`.
  Position PositionOf(std::string_view piece) const;
};

/// Reads the output of ReadWavefrontText, skipping comments and blank lines.
class StatementReader {
 public:
  explicit StatementReader(std::string_view text) : rest_(text) {}
  std::optional<Statement> Next();

 private:
  std::string_view rest_;
  uint32_t line_ = 1;
};

/// Removes the first word of `rest` and returns it. Empty at the end.
std::string_view TakeWord(std::string_view& rest);
/// Nullopt unless the whole word is a number within a float's range.
std::optional<double> ParseNumber(std::string_view word);

bool IsUtf8(std::string_view name);
/// For a name that is not. `harm` is what comes of that, such as "no file has that name".
Diagnostic NotUtf8(std::string_view name, std::string_view harm, Position at);

/// The names of an `mtllib` statement. A name may hold spaces, and ends with ".mtl".
std::vector<std::string_view> LibraryNames(std::string_view arguments);

/// A statement such as `map_Kd -s 2 2 brick wall.png`.
struct TextureMap {
  /// "baseColor", "normal" and so on.
  std::string_view slot;
  std::string_view name;
  std::array<float, 2> offset = {0, 0};
  std::array<float, 2> scale = {1, 1};
  float bump_multiplier = 1;
  bool clamp = false;
};

/// Nullopt for any other statement, or one that names no file.
std::optional<TextureMap> ParseTextureMap(const Statement& statement);

Result<std::vector<Mention>> ObjMentions(ByteView bytes);
Result<std::vector<Mention>> MtlMentions(ByteView bytes);

}  // namespace databuild::model
