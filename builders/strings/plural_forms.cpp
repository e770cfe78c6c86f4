#include "builders/strings/plural_forms.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/strings/po_header.h"
#include "core/text.h"

namespace databuild {
namespace {

constexpr std::string_view kPluralField = "plural-forms:";
constexpr std::string_view kDecimalDigits = "0123456789";

// These give the length of what `text` starts with, or 0.
size_t OperandLength(std::string_view text) {
  return text.starts_with('n') ? 1 : std::min(text.find_first_not_of(kDecimalDigits), text.size());
}

size_t OperatorLength(std::string_view text) {
  for (const std::string_view name :
       {"==", "!=", "<=", ">=", "&&", "||", "<", ">", "+", "-", "*", "/", "%"}) {
    if (text.starts_with(name)) return name.size();
  }
  return 0;
}

// The part of C that gettext evaluates.
bool IsPluralExpression(std::string_view text) {
  std::string awaited;
  bool wants_operand = true;
  for (text = Trim(text); !text.empty();) {
    const char c = text.front();
    size_t length = 1;
    if (wants_operand && c == '(') {
      awaited += ')';
    } else if (!wants_operand && c == '?') {
      awaited += ':';
      wants_operand = true;
    } else if (!wants_operand && awaited.ends_with(c)) {
      awaited.pop_back();
      wants_operand = c == ':';
    } else if (!wants_operand || c != '!') {
      length = wants_operand ? OperandLength(text) : OperatorLength(text);
      if (length == 0) return false;
      wants_operand = !wants_operand;
    }
    text = Trim(text.substr(length));
  }
  return !wants_operand && awaited.empty();
}

bool IsPluralRule(std::string_view value) {
  constexpr std::string_view kPlural = "plural=";
  const std::vector<std::string_view> parts = Split(value, ';');
  return parts.size() >= 2 && Trim(parts[0]).starts_with("nplurals=") && PluralCount(parts[0]) &&
         Trim(parts[1]).starts_with(kPlural) &&
         IsPluralExpression(Trim(parts[1]).substr(kPlural.size()));
}

uint32_t LineOfPluralField(std::string_view po, uint32_t header_line) {
  const std::vector<std::string_view> lines = Split(po, '\n');
  for (uint32_t line = header_line; line <= lines.size(); ++line) {
    if (AsciiLower(lines[line - 1]).find(kPluralField) != std::string::npos) return line;
  }
  return header_line;
}

}  // namespace

Status SettlePluralForms(std::string_view po, std::vector<Message>& messages) {
  const auto header = std::ranges::find_if(messages, &Message::is_header);
  if (header == messages.end()) return {};
  const auto user = std::ranges::find_if(messages, [](const Message& message) {
    return message.plural_key && message.is_translated();
  });
  std::string kept;
  for (const std::string_view line : Split(header->texts.front(), '\n')) {
    const std::string_view field = Trim(line);
    if (!AsciiLower(field).starts_with(kPluralField) ||
        IsPluralRule(field.substr(kPluralField.size()))) {
      kept.append(line).push_back('\n');
    } else if (user != messages.end()) {
      return Error(codes::kStringsPlural,
                   fmt::format("'{}' is not a rule, and the plural entry on line {} needs one",
                               Printable(field), user->line),
                   "write the language's rule, such as nplurals=2; plural=(n != 1);",
                   {LineOfPluralField(po, header->line), 0});
    }
  }
  header->texts.front() = std::move(kept);
  return {};
}

}  // namespace databuild
