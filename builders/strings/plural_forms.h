// The header's rule for choosing a plural form, which readers parse when they load a catalog.
#pragma once
#include "builders/strings/messages.h"
#include "core/result.h"

namespace databuild {

/// Takes a Plural-Forms that is no rule, such as a template's, out of the header. An error, at
/// its line of `po`, if a translated entry needs the rule.
Status SettlePluralForms(std::string_view po, std::vector<Message>& messages);

}  // namespace databuild
