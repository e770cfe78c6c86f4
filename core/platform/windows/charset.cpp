#include "core/platform/charset.h"

#include <unicode/ucnv.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

namespace databuild {
namespace {

// Only charsets whose characters ICU reads as glibc does, but for three control codes. Any other
// could give a key other bytes here than on Linux.
constexpr const char* kExact[] = {
    "US-ASCII",    "UTF-8",       "UTF-16LE",    "UTF-16BE",   "UTF-32LE",
    "UTF-32BE",    "ISO-8859-1",  "ISO-8859-2",  "ISO-8859-3", "ISO-8859-4",
    "ISO-8859-5",  "ISO-8859-6",  "ISO-8859-7",  "ISO-8859-8", "ISO-8859-9",
    "ISO-8859-13", "ISO-8859-14", "ISO-8859-15", "KOI8-R",     "KOI8-U",
    "CP850",       "CP866",       "CP932",       "latin1",     "ASCII"};
// For a code that these leave unassigned, ICU gives a filler where glibc stops.
constexpr const char* kFilled[] = {"GBK",          "BIG5",         "EUC-KR",       "windows-874",
                                   "windows-936",  "windows-949",  "windows-950",  "windows-1250",
                                   "windows-1251", "windows-1252", "windows-1253", "windows-1254",
                                   "windows-1256", "windows-1257"};

bool IsFiller(char16_t unit) {
  return (unit >= 0x80 && unit < 0xA0) || (unit >= 0xE000 && unit < 0xF900);
}

const char* NameAmong(std::span<const char* const> names, const std::string& charset) {
  // To ICU, Windows' pages are IBM's when they start with CP.
  const std::string page =
      _strnicmp(charset.c_str(), "cp", 2) == 0 ? "windows-" + charset.substr(2) : charset;
  for (const char* name : names) {
    if (ucnv_compareNames(charset.c_str(), name) == 0 || ucnv_compareNames(page.c_str(), name) == 0)
      return name;
  }
  return nullptr;
}

// It stops at what it cannot convert, where ICU would put in a substitute.
icu::LocalUConverterPointer OpenStrict(const std::string& charset) {
  UErrorCode status = U_ZERO_ERROR;
  const char* name = NameAmong(kExact, charset);
  if (name == nullptr) name = NameAmong(kFilled, charset);
  icu::LocalUConverterPointer converter(name != nullptr ? ucnv_open(name, &status) : nullptr);
  if (converter.isNull()) return converter;
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  ucnv_setFromUCallBack(converter.getAlias(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
  return converter;
}

}  // namespace

std::optional<Conversion> ConvertCharset(ByteView bytes, const std::string& from,
                                         const std::string& to) {
  const icu::LocalUConverterPointer reader = OpenStrict(from);
  const icu::LocalUConverterPointer writer = OpenStrict(to);
  if (reader.isNull() || writer.isNull()) return std::nullopt;
  // No charset has more units of UTF-16 than bytes. What came before a bad sequence is kept.
  std::u16string units(bytes.size(), u'\0');
  UChar* units_end = units.data();
  const char* in = bytes.data();
  UErrorCode read = U_ZERO_ERROR;
  ucnv_toUnicode(reader.getAlias(), &units_end, units.data() + units.size(), &in,
                 bytes.data() + bytes.size(), nullptr, 1, &read);
  if (NameAmong(kFilled, from) != nullptr) {
    UChar* const filler = std::find_if(units.data(), units_end, IsFiller);
    if (filler != std::exchange(units_end, filler)) read = U_INVALID_CHAR_FOUND;
  }
  Conversion result{.text = std::string(4 * (units_end - units.data()), '\0')};
  char* out = result.text.data();
  const UChar* unit = units.data();
  UErrorCode written = U_ZERO_ERROR;
  ucnv_fromUnicode(writer.getAlias(), &out, result.text.data() + result.text.size(), &unit,
                   units_end, nullptr, 1, &written);
  result.text.resize(out - result.text.data());
  result.complete = U_SUCCESS(read) && U_SUCCESS(written);
  return result;
}

}  // namespace databuild
