#include "builders/font/font_file.h"

#include <algorithm>

#include "builders/atlas/description.h"

namespace databuild {

Result<FontFile> ReadFontFile(ByteView bytes) {
  constexpr int64_t kSmallestSize = 4;
  constexpr int64_t kLargestSize = 512;
  DB_ASSIGN(const Json root, ParseJson(bytes));
  FontFile file;
  DB_ASSIGN(TableReader reader, ReadPageOptions(root, "a font", file.pages));
  DB_ASSIGN(file.sources, reader.Strings("source"));
  DB_ASSIGN(file.strings, reader.Strings("strings"));
  file.characters = reader.Take("characters");
  if (!file.characters.is_null() && !file.characters.is_string())
    return WrongKind("characters", file.characters, "a string");
  int64_t size = 32;
  std::optional<bool> sdf;
  DB_TRY(reader.Read("size", size, kSmallestSize, kLargestSize));
  DB_TRY(reader.Read("sdf", sdf));
  DB_TRY(reader.RefuseUnknownKeys());
  if (file.sources.empty()) {
    return Error(codes::kFontInvalid, "this names no font file",
                 R"(add one, such as "source": "Body.ttf")", root.at);
  }
  if (file.strings.empty() && file.characters.is_null()) {
    for (char c = ' '; c <= '~'; ++c) file.characters.text += c;
  }
  file.size = static_cast<uint32_t>(size);
  // FreeType's bounds.
  file.spread = sdf.value_or(false) ? std::clamp(file.size / 8, 2U, 32U) : 0;
  file.pages.extrudes = false;
  file.pages.background = file.spread > 0 ? std::array<uint8_t, 4>{0, 0, 0, 255}
                                          : std::array<uint8_t, 4>{255, 255, 255, 0};
  return file;
}

}  // namespace databuild
