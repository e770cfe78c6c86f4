#include "core/text_file.h"

#include <fmt/core.h>
#include <unicode/ucnv.h>

#include <algorithm>

#include "core/platform/charset.h"
#include "core/text.h"

namespace databuild {
namespace {

struct Encoding {
  ByteView mark;
  /// Null without a mark.
  const char* charset = nullptr;
};

Encoding MarkOf(ByteView bytes) {
  constexpr size_t kLongestMark = 5;
  int32_t length = 0;
  UErrorCode status = U_ZERO_ERROR;
  const char* charset = ucnv_detectUnicodeSignature(
      bytes.data(), static_cast<int32_t>(std::min(bytes.size(), kLongestMark)), &length, &status);
  return {bytes.substr(0, length), charset};
}

Result<std::string> WithoutMark(ByteView bytes) {
  const Encoding encoding = MarkOf(bytes);
  if (encoding.charset == nullptr) return std::string(bytes);
  bytes.remove_prefix(encoding.mark.size());
  // Unconverted, so that a comment may hold any byte with the mark as it may without.
  if (encoding.charset == std::string_view("UTF-8")) return std::string(bytes);
  return ConvertToUtf8(bytes, encoding.charset);
}

bool IsCrOfCrLf(std::string_view text, size_t offset) { return text.substr(offset, 2) == "\r\n"; }

}  // namespace

bool HasByteOrderMark(ByteView bytes) { return MarkOf(bytes).charset != nullptr; }

std::optional<Bytes> WithLfLineEnds(ByteView bytes) {
  size_t end = bytes.find('\r');
  if (end == ByteView::npos || bytes.find('\0') != ByteView::npos) return std::nullopt;
  Bytes text;
  text.reserve(bytes.size());
  for (; end != ByteView::npos; end = bytes.find('\r')) {
    if (!IsCrOfCrLf(bytes, end)) return std::nullopt;
    text += bytes.substr(0, end);
    bytes.remove_prefix(end + 1);
  }
  text += bytes;
  return text;
}

Result<std::string> NormalizeText(ByteView bytes) {
  DB_ASSIGN(std::string text, WithoutMark(bytes));
  size_t kept = text.find('\r');
  if (kept == std::string::npos) return text;
  for (size_t i = kept; i < text.size(); ++i) {
    if (!IsCrOfCrLf(text, i)) text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  return text;
}

Result<std::string> DecodeText(ByteView bytes) {
  DB_ASSIGN(std::string text, NormalizeText(bytes));
  const size_t bad = std::min(FindInvalidUtf8(text), text.find('\0'));
  if (bad == std::string::npos) return text;
  if (text[bad] == '\0') {
    return Error(codes::kTextEncoding, "the text holds a NUL character (byte 0x00)",
                 "remove it; or, if the file is UTF-16 without a BOM, save it as UTF-8",
                 PositionAt(text, bad));
  }
  return Error(codes::kTextEncoding,
               fmt::format("byte 0x{:02x} is not UTF-8 text", static_cast<uint8_t>(text[bad])),
               "save the file as UTF-8", PositionAt(text, bad));
}

Result<std::string> ConvertToUtf8(ByteView bytes, const std::string& charset) {
  std::optional<Conversion> converted = ConvertCharset(bytes, charset, "UTF-8");
  if (!converted) {
    return Error(codes::kTextEncoding, fmt::format("unknown charset '{}'", charset),
                 "declare a charset such as UTF-8 or CP1252");
  }
  if (!converted->complete) {
    return Error(codes::kTextEncoding, fmt::format("the text is not valid {}", charset),
                 "save the file as UTF-8", PositionAt(converted->text, converted->text.size()));
  }
  return std::move(converted->text);
}

Result<Bytes> EditText(ByteView bytes, std::vector<TextEdit> edits) {
  DB_ASSIGN(const std::string text, WithoutMark(bytes));
  std::ranges::sort(edits, {}, &TextEdit::offset);
  std::string edited;
  size_t raw = 0;
  size_t normalized = 0;
  const auto advance_to = [&](size_t offset) {
    for (; normalized < offset && raw < text.size(); ++normalized) {
      raw += IsCrOfCrLf(text, raw) ? 2 : 1;
    }
  };
  for (const TextEdit& edit : edits) {
    const size_t from = raw;
    advance_to(edit.offset);
    edited.append(text, from, raw - from).append(edit.replacement);
    advance_to(edit.offset + edit.length);
  }
  edited.append(text, raw);

  const Encoding encoding = MarkOf(bytes);
  if (encoding.charset != nullptr && encoding.charset != std::string_view("UTF-8")) {
    const std::optional<Conversion> converted = ConvertCharset(edited, "UTF-8", encoding.charset);
    if (!converted || !converted->complete) {
      return Error(codes::kTextEncoding, "the new text cannot be written as UTF-16",
                   "save the file as UTF-8");
    }
    edited = converted->text;
  }
  return Bytes(encoding.mark) + edited;
}

}  // namespace databuild
