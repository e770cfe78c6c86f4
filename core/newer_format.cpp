#include "core/newer_format.h"

#include <fmt/core.h>

#include <charconv>

namespace databuild {

Diagnostic NewerFormat(std::string_view what, int64_t found, int64_t known) {
  return Error(
      codes::kNewerFormat,
      fmt::format("{} needs a DataBuild that reads its format version {}, and this one reads {}",
                  what, found, known),
      "upgrade DataBuild");
}

Status RefuseNewerText(std::string_view what, ByteView bytes, ByteView mark, int64_t known) {
  if (!bytes.starts_with(mark)) return {};
  int64_t found = 0;
  std::from_chars(bytes.data() + mark.size(), bytes.data() + bytes.size(), found);
  if (found <= known) return {};
  return NewerFormat(what, found, known);
}

}  // namespace databuild
