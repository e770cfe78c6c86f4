#include "builders/model/uri.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <climits>

#include "core/text.h"

namespace databuild::model {
namespace {

bool IsUnreserved(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' ||
         c == '.' || c == '_' || c == '~';
}

std::optional<char> EscapeAt(std::string_view uri, size_t offset) {
  if (uri[offset] != '%' || uri.size() - offset < 3) return std::nullopt;
  const std::optional<Bytes> byte = FromHex(AsciiLower(uri.substr(offset + 1, 2)));
  return byte ? std::optional(byte->front()) : std::nullopt;
}

// Exporters wrap lines, and leave the padding out.
std::optional<Bytes> DecodeBase64(std::string text) {
  std::erase_if(text, [](char c) { return c == '\n' || c == '\r' || c == ' '; });
  text.resize(text.find_last_not_of('=') + 1);
  if (text.size() > INT_MAX - 3) return std::nullopt;
  const size_t size = text.size() * 3 / 4;
  text.append((4 - text.size() % 4) % 4, '=');
  Bytes out(text.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(out.data()),
                      reinterpret_cast<const unsigned char*>(text.data()),
                      static_cast<int>(text.size())) < std::ssize(out))
    return std::nullopt;
  out.resize(size);
  return out;
}

}  // namespace

std::string UriToPath(std::string_view uri) {
  std::string path;
  for (size_t i = 0; i < uri.size(); ++i) {
    const std::optional<char> escaped = EscapeAt(uri, i);
    path += escaped.value_or(uri[i]);
    if (escaped) i += 2;
  }
  return path;
}

std::string PathToUri(std::string_view path) {
  std::string uri;
  for (const char c : path) {
    if (c == '/' || c == '\\') {
      uri += '/';
    } else if (IsUnreserved(c)) {
      uri += c;
    } else {
      uri += fmt::format("%{:02X}", static_cast<uint8_t>(c));
    }
  }
  return uri;
}

bool IsDataUri(std::string_view uri) { return AsciiLower(uri.substr(0, 5)) == "data:"; }

std::optional<Bytes> DecodeDataUri(std::string_view uri) {
  const size_t comma = uri.find(',');
  if (comma == std::string_view::npos) return std::nullopt;
  Bytes payload = UriToPath(uri.substr(comma + 1));
  if (!AsciiLower(uri.substr(0, comma)).ends_with(";base64")) return payload;
  return DecodeBase64(std::move(payload));
}

}  // namespace databuild::model
