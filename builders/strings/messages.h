// Translated strings, whatever file they came from. All text is UTF-8.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include "core/diagnostic.h"

namespace databuild {

/// Separates a context from its key in an MO file, so neither may hold it.
inline constexpr char kContextSeparator = '\x04';

struct Message {
  std::optional<std::string> context;
  std::string key;
  std::optional<std::string> plural_key;
  /// One text, or one for each plural form. Never empty.
  std::vector<std::string> texts;
  bool fuzzy = false;
  uint32_t line = 0;

  /// What gettext looks up.
  std::string LookupKey() const { return context ? *context + kContextSeparator + key : key; }
  bool is_header() const { return !context && key.empty(); }
  bool is_translated() const { return !fuzzy && !texts.front().empty(); }
};

struct Messages {
  /// In the order written, with the header if there is one.
  std::vector<Message> messages;
  std::vector<Diagnostic> warnings;
};

}  // namespace databuild
