#include "builders/strings/decode.h"

#include <fmt/core.h>

#include "core/text_file.h"

namespace databuild {

Result<std::string> DecodeAs(ByteView bytes, const std::string& charset) {
  DB_ASSIGN(const std::string converted, ConvertToUtf8(bytes, charset));
  return DecodeText(converted);
}

Result<std::string> DecodeBySetting(ByteView bytes, const std::string& setting, const char* fix) {
  if (HasByteOrderMark(bytes)) return DecodeText(bytes);
  Result<std::string> unicode = DecodeText(bytes);
  if (setting.empty()) {
    return unicode.ok()
               ? unicode
               : Error(unicode.error().code, unicode.error().cause, fix, unicode.error().at);
  }
  DB_ASSIGN(std::string text, DecodeAs(bytes, setting));
  if (!unicode.ok() || *unicode == text) return text;
  // Either guess could ship garbled text.
  return Error(codes::kTextEncoding,
               fmt::format("strings.charset says {}, and the file reads as UTF-8 too", setting),
               "if it is UTF-8, narrow the rule, or set strings.charset = \"\" in its sidecar");
}

}  // namespace databuild
