#include "core/platform/charset.h"

#include <iconv.h>

#include <cerrno>

namespace databuild {

std::optional<Conversion> ConvertCharset(ByteView bytes, const std::string& from,
                                         const std::string& to) {
  // To iconv, "" is the locale's charset and "//" starts options.
  if (from.empty() || from.find('/') != std::string::npos) return std::nullopt;
  iconv_t converter = iconv_open(to.c_str(), from.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;

  Conversion result;
  char* in = const_cast<char*>(bytes.data());
  size_t in_left = bytes.size();
  while (!result.complete) {
    char buffer[16384];
    char* out = buffer;
    size_t out_left = sizeof buffer;
    // A last call without input flushes a character that was waiting for an accent.
    const bool flushing = in_left == 0;
    const size_t status = iconv(converter, flushing ? nullptr : &in, &in_left, &out, &out_left);
    const bool failed = status == static_cast<size_t>(-1) && errno != E2BIG;
    result.text.append(buffer, out);
    if (failed) break;
    result.complete = flushing;
  }
  iconv_close(converter);
  return result;
}

}  // namespace databuild
