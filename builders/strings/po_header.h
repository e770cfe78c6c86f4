// The header of a catalog: the text of the entry with an empty key, as `Name: value` lines.
#pragma once
#include <optional>
#include <string>
#include <string_view>

namespace databuild {

/// The charset that an undecoded PO file declares, or "" when it declares none.
std::string DeclaredCharset(std::string_view po);

/// The `nplurals` of Plural-Forms.
std::optional<size_t> PluralCount(std::string_view header);

/// The header to ship: it declares UTF-8, and lacks POT-Creation-Date, which changes at every
/// extraction.
std::string CompiledHeader(std::string_view header);

}  // namespace databuild
