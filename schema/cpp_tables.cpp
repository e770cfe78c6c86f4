#include "schema/cpp_tables.h"

#include <fmt/format.h>

namespace databuild::schema {
namespace {

constexpr size_t kNumbersPerLine = 12;

std::string Literal(std::string_view text) {
  std::string out = "\"";
  for (char letter : text) {
    const bool plain =
        letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '?';
    out += plain ? std::string(1, letter) : fmt::format("\\{:03o}", static_cast<uint8_t>(letter));
  }
  return out + '"';
}

std::string Text(binary::Range range) {
  return fmt::format("{{{}, {}}}", range.first, range.count);
}
std::string Text(binary::Kind kind) { return fmt::format("Kind{{{}}}", static_cast<int>(kind)); }
std::string Text(uint32_t number) { return fmt::format("{:#x}", number); }
std::string Text(char byte) { return std::to_string(static_cast<uint8_t>(byte)); }

std::string Text(const binary::Type& type) {
  return fmt::format("{{{}, {}, {}, {}}}", Text(type.kind), type.size, type.first, type.second);
}

std::string Text(const binary::Declaration& it) {
  return fmt::format("{{{}, {}, {}, {}, {}, {:#x}, {}}}", Literal(it.name), Text(it.kind),
                     Text(it.hashes), Text(it.members), it.size, it.base, Text(it.variants));
}

std::string Text(const binary::Member& it) {
  return fmt::format("{{{}, {}, {}, {}, {}, {}, {:#x}, {}, {}, {}, {}}}", Literal(it.name),
                     Text(it.hashes), it.type, it.offset, it.section, it.default_at, it.value,
                     Literal(it.type_name), Literal(it.description), Literal(it.range_min),
                     Literal(it.range_max));
}

template <typename Items>
std::string Array(std::string_view declarator, const Items& items, size_t per_line = 1) {
  std::string out =
      fmt::format("inline constexpr {}[{}] = {{", declarator, std::max<size_t>(items.size(), 1));
  for (size_t index = 0; index < items.size(); ++index) {
    out += (index % per_line == 0 ? "\n    " : " ") + Text(items[index]) + ",";
  }
  return out + "\n};\n";
}

}  // namespace

std::string CppTables(const BinaryLayout& layout) {
  return "using databuild::binary::Kind;\n" +
         Array("databuild::binary::Type kTypes", layout.types()) +
         Array("databuild::binary::Declaration kDeclarations", layout.declarations()) +
         Array("databuild::binary::Member kMembers", layout.members()) +
         Array("std::uint32_t kNumbers", layout.numbers(), kNumbersPerLine) +
         Array("unsigned char kDefaults", layout.defaults(), kNumbersPerLine) +
         "inline constexpr databuild::binary::Layout kLayout{kTypes, kDeclarations, kMembers, "
         "kNumbers, kDefaults};\n";
}

}  // namespace databuild::schema
