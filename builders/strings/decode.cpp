#include "builders/strings/decode.h"

#include <fmt/core.h>

#include "core/text_file.h"

namespace databuild {

Result<std::string> ConvertKeepingAscii(ByteView bytes, const std::string& charset) {
  // iconv gives these signs for the two bytes in Shift JIS and Johab, and for nothing else there.
  constexpr std::pair<std::string_view, std::string_view> kSigns[] = {
      {"\\", "¥"}, {"\\", "₩"}, {"~", "‾"}};
  DB_ASSIGN(std::string text, ConvertToUtf8(bytes, charset));
  for (const auto& [ascii, sign] : kSigns) {
    const Result<std::string> read = ConvertToUtf8(ascii, charset);
    if (!read.ok() || *read != sign) continue;
    std::string kept;
    size_t from = 0;
    for (size_t at = 0; (at = text.find(sign, from)) != std::string::npos; from = at + sign.size())
      kept.append(text, from, at - from).append(ascii);
    text = kept.append(text, from);
  }
  return text;
}

Result<std::string> DecodeAs(ByteView bytes, const std::string& charset) {
  DB_ASSIGN(const std::string converted, ConvertKeepingAscii(bytes, charset));
  return DecodeText(converted);
}

Result<std::string> DecodeBySetting(ByteView bytes, const std::string& charset,
                                    std::string_view setting, std::string_view other_fix) {
  if (HasByteOrderMark(bytes)) return DecodeText(bytes);
  Result<std::string> unicode = DecodeText(bytes);
  if (charset.empty()) {
    // The error for a NUL has its own fix.
    if (unicode.ok() || bytes.find('\0') != ByteView::npos) return unicode;
    const std::string by_rule = fmt::format("a rule or a sidecar: {} = \"windows-1252\"", setting);
    return Error(unicode.error().code, unicode.error().cause,
                 fmt::format("save the file as UTF-8, or declare its charset in {}",
                             other_fix.empty() ? by_rule : other_fix),
                 unicode.error().at);
  }
  DB_ASSIGN(std::string text, DecodeAs(bytes, charset));
  if (!unicode.ok() || *unicode == text) return text;
  // Either guess could ship garbled text.
  return Error(
      codes::kTextEncoding,
      fmt::format("{} says {}, and the file reads as UTF-8 too", setting, charset),
      fmt::format("if it is UTF-8, narrow the rule, or set {} = \"\" in its sidecar", setting));
}

}  // namespace databuild
