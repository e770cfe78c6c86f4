#include "builders/strings/decode.h"

#include "core/text_file.h"

namespace databuild {

bool HasByteOrderMark(ByteView bytes) {
  return bytes.starts_with("\xEF\xBB\xBF") || bytes.starts_with("\xFF\xFE") ||
         bytes.starts_with("\xFE\xFF");
}

Result<std::string> DecodeAs(ByteView bytes, const std::string& charset) {
  DB_ASSIGN(const std::string converted, ConvertToUtf8(bytes, charset));
  return DecodeText(converted);
}

Result<std::string> DecodeUnicodeOr(ByteView bytes, const std::string& fallback, const char* fix) {
  Result<std::string> text = DecodeText(bytes);
  if (text.ok() || HasByteOrderMark(bytes)) return text;
  if (!fallback.empty()) return DecodeAs(bytes, fallback);
  Diagnostic error = text.error();
  error.fix = fix;
  return error;
}

}  // namespace databuild
