#include "core/windows_names.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"

namespace databuild {
namespace {

// The rules are those of Microsoft's "Naming Files, Paths, and Namespaces".
bool IsDevice(std::string_view name) {
  constexpr std::string_view kDevices[] = {"con", "prn", "aux", "nul", "conin$", "conout$"};
  constexpr std::string_view kPorts[] = {"1", "2", "3", "4", "5", "6",
                                         "7", "8", "9", "¹", "²", "³"};
  name = name.substr(0, name.find('.'));
  name = name.substr(0, name.find_last_not_of(' ') + 1);
  if (name.size() > kDevices[5].size()) return false;
  const std::string stem = AsciiLower(name);
  if (stem.starts_with("com") || stem.starts_with("lpt"))
    return std::ranges::count(kPorts, stem.substr(3)) > 0;
  return std::ranges::count(kDevices, stem) > 0;
}

const char* FaultOf(std::string_view name) {
  const auto is_barred = [](unsigned char c) {
    return c < ' ' || c == '<' || c == '>' || c == ':' || c == '"' || c == '\\' || c == '|' ||
           c == '?' || c == '*';
  };
  if (std::ranges::any_of(name, is_barred))
    return R"(holds a control character, or one of <>:"\|?*)";
  if (name.ends_with('.') || name.ends_with(' ')) return "ends in a dot or a space";
  if (FindInvalidUtf8(name) != std::string_view::npos) return "is not UTF-8";
  return IsDevice(name) ? "is the name of a device, with or without a suffix" : nullptr;
}

}  // namespace

std::optional<Diagnostic> CheckWindowsName(std::string_view path) {
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(name.size() + 1, path.size()));
    if (const char* fault = FaultOf(name)) {
      return Warning(
          codes::kWindowsName,
          fmt::format("a checkout on Windows cannot have '{}', which {}", Printable(name), fault),
          "rename it with `databuild mv`");
    }
  }
  return std::nullopt;
}

}  // namespace databuild
