// What a locale's name says about its kin.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "databuild/project/project.h"

namespace databuild {

/// Equal for `pt_BR` and `pt-br`. Keeps every byte's offset.
std::string LooseName(std::string_view text);

/// The declared locales that `locale` falls back on, as `Audience::fallbacks` holds them.
std::vector<uint8_t> FallbacksOf(const Axis& locales, uint8_t locale);

/// A warning if the name has a tag that a locale would fall back on, were it declared too.
std::optional<Diagnostic> CheckFallbackIsDeclared(const Axis& locales, std::string_view file_name);

}  // namespace databuild
