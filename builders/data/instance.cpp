#include "builders/data/instance.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/data/inheritance.h"
#include "builders/data/resolve_reference.h"
#include "schema/type_traits.h"
#include "schema/value_checks.h"

namespace databuild {
namespace {

using schema::kOwnFile;
using schema::ValueFault;

void PlaceInherited(Json& value, Position base_at) {
  if (schema::OriginOf(value) > kOwnFile) value.at = base_at;
  for (Json& item : value.items) PlaceInherited(item, base_at);
  for (JsonMember& member : value.members) PlaceInherited(member.value, base_at);
}

}  // namespace

Instance::Instance(const schema::Schema& schema, const schema::AssetType& type, const Job& job,
                   uint32_t file)
    : schema_(schema), job_(job), root_{{type.short_name}, schema::traits::RootType(type)} {
  Inherited read = ReadOverBases(schema, root_, job, file);
  base_names_ = std::move(read.base_names);
  base_at_ = read.base_at;
  if (read.broken) {
    errors_.push_back(InOwnFile(std::move(read.faults.at(0))));
    return;
  }
  value_ = std::move(read.value);
  Check(read.faults);
}

void Instance::Check(std::vector<ValueFault>& faults) {
  // A value that could not be read would fail its checks for no fault of its own.
  std::vector<ValueFault> broken_rules;
  secrets_ = schema::CheckValue(schema_, root_, value_, broken_rules);
  const bool misspelt = std::ranges::any_of(
      faults, [](const ValueFault& fault) { return fault.diagnostic.code == codes::kDataField; });
  const size_t unread = faults.size();
  for (ValueFault& broken : broken_rules) {
    const bool follows =
        std::any_of(faults.begin(), faults.begin() + unread, [&](const ValueFault& fault) {
          return fault.origin == broken.origin && fault.diagnostic.at == broken.diagnostic.at;
        });
    if (!follows && !(misspelt && broken.diagnostic.code == codes::kDataRequired))
      faults.push_back(std::move(broken));
  }
  for (ValueFault& fault : faults) errors_.push_back(InOwnFile(std::move(fault)));
  std::ranges::stable_sort(errors_, {}, &Diagnostic::at);
}

Diagnostic Instance::InOwnFile(ValueFault fault) const {
  Diagnostic& error = fault.diagnostic;
  if (!base_names_.contains(fault.origin)) return error;
  const std::string line = error.at.line > 0 ? fmt::format(", line {}", error.at.line) : "";
  error.cause =
      fmt::format("in the base '{}'{}: {}", base_names_.at(fault.origin), line, error.cause);
  error.at = base_at_;
  return error;
}

Json Instance::ValueToEdit() const {
  Json copy = value_;
  Unpack(copy);
  PlaceInherited(copy, base_at_);
  return copy;
}

void Instance::Replace(const Json& edited) {
  const GuidResolver resolver(schema_, job_);
  value_ = schema::DefaultValue(schema_, root_.type);
  base_names_.clear();
  std::vector<ValueFault> faults;
  schema::ReadValue(schema_, root_, edited, {.keeps_origins = true, .resolve = std::cref(resolver)},
                    value_, faults);
  // A secret that the transform replaced is still in the source, and still a secret.
  const std::vector<std::string> written_secrets = std::move(secrets_);
  Check(faults);
  secrets_.insert(secrets_.end(), written_secrets.begin(), written_secrets.end());
  for (Diagnostic& error : errors_) error.cause.insert(0, "after the derived builder ran, ");
}

}  // namespace databuild
