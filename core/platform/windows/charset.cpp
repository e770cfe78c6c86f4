#include "core/platform/charset.h"

#include <unicode/ucnv.h>

namespace databuild {
namespace {

// Only those that ICU reads as glibc does, over every character of one or two bytes but three
// control codes. Any other could give a key other bytes here than on Linux.
const char* ConverterFor(const std::string& charset) {
  constexpr const char* kAlike[] = {
      "US-ASCII",   "UTF-8",      "UTF-16LE",   "UTF-16BE",    "UTF-32LE",    "UTF-32BE",
      "ISO-8859-1", "ISO-8859-2", "ISO-8859-3", "ISO-8859-4",  "ISO-8859-5",  "ISO-8859-6",
      "ISO-8859-7", "ISO-8859-8", "ISO-8859-9", "ISO-8859-13", "ISO-8859-14", "ISO-8859-15",
      "KOI8-R",     "KOI8-U",     "CP850",      "CP866",       "CP932",       "CP936",
      "GBK",        "BIG5",       "EUC-KR",     "TIS-620",     "latin1",      "ASCII"};
  // To ICU, these are IBM's pages when they start with CP.
  constexpr const char* kWindowsPages[] = {
      "windows-874",  "windows-949",  "windows-950",  "windows-1250", "windows-1251",
      "windows-1252", "windows-1253", "windows-1254", "windows-1256", "windows-1257"};
  const auto is = [&](const std::string& name) {
    return ucnv_compareNames(charset.c_str(), name.c_str()) == 0;
  };
  for (const char* name : kAlike) {
    if (is(name)) return name;
  }
  for (const std::string_view name : kWindowsPages) {
    if (is(std::string(name)) || is("CP" + std::string(name.substr(name.find('-') + 1))))
      return name.data();
  }
  return nullptr;
}

// It stops at what it cannot convert, where ICU would put in a substitute.
icu::LocalUConverterPointer OpenStrict(const std::string& charset) {
  UErrorCode status = U_ZERO_ERROR;
  const char* name = ConverterFor(charset);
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
