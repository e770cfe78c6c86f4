// What a `NAME.font.json` says.
#pragma once
#include <vector>

#include "builders/atlas/pages.h"
#include "core/json.h"

namespace databuild {

struct FontFile {
  /// Each character comes from the first that has it.
  std::vector<Json> sources;
  std::vector<Json> strings;
  Json characters;
  uint32_t size = 0;
  /// As GlyphRequest::spread.
  uint32_t spread = 0;
  PageOptions pages;
};

Result<FontFile> ReadFontFile(ByteView bytes);

}  // namespace databuild
