#include "builders/data/instance.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/data/instance_file.h"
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

struct Instance::Layer {
  const InputFile* file = nullptr;
  Json fields;
};

Instance::Instance(const schema::Schema& schema, const schema::AssetType& type, const Job& job,
                   uint32_t file)
    : schema_(schema), job_(job), root_{{type.short_name}, schema::traits::RootType(type)} {
  const Result<std::vector<Layer>> chain = ReadChain(file);
  if (!chain.ok()) {
    errors_.push_back(
        InOwnFile({chain.error(), static_cast<schema::Origin>(kOwnFile + base_names_.size())}));
    return;
  }
  value_ = schema::DefaultValue(schema, root_.type);
  std::vector<ValueFault> faults;
  for (size_t depth = chain->size(); depth-- > 0;) {
    const Layer& layer = (*chain)[depth];
    const PathResolver resolver(schema, *layer.file);
    schema::ReadValue(
        schema, root_, layer.fields,
        {.origin = static_cast<schema::Origin>(kOwnFile + depth), .resolve = std::cref(resolver)},
        value_, faults);
  }
  Check(faults);
}

Result<std::vector<Instance::Layer>> Instance::ReadChain(uint32_t file) {
  std::vector<Layer> chain;
  while (chain.size() < job_.files.size()) {
    const InputFile& input = job_.files[file];
    DB_ASSIGN(InstanceFile read, ReadInstanceFile(input.bytes, input.suffix));
    chain.push_back({&input, std::move(read.fields)});
    if (read.base.is_null()) return chain;
    const InputLink* link = input.Find(LinkKind::kDependency, read.base.text);
    if (link == nullptr || !link->file) {
      return Error("data-reference", fmt::format("'{}' was not found", read.base.text),
                   "correct the path, or add the file", read.base.at);
    }
    if (chain.size() == 1) base_at_ = read.base.at;
    base_names_.push_back(std::move(read.base.text));
    file = *link->file;
  }
  return Error("data-reference", "the bases form a cycle", "remove one $base");
}

void Instance::Check(std::vector<ValueFault>& faults) {
  // A value that could not be read would fail its checks for no fault of its own.
  std::vector<ValueFault> broken_rules;
  secrets_ = schema::CheckValue(schema_, root_, value_, broken_rules);
  const bool misspelt = std::ranges::any_of(
      faults, [](const ValueFault& fault) { return fault.diagnostic.code == "data-field"; });
  const size_t unread = faults.size();
  for (ValueFault& broken : broken_rules) {
    const bool follows =
        std::any_of(faults.begin(), faults.begin() + unread, [&](const ValueFault& fault) {
          return fault.origin == broken.origin && fault.diagnostic.at == broken.diagnostic.at;
        });
    if (!follows && !(misspelt && broken.diagnostic.code == "data-required"))
      faults.push_back(std::move(broken));
  }
  for (ValueFault& fault : faults) errors_.push_back(InOwnFile(std::move(fault)));
  std::ranges::stable_sort(errors_, {}, &Diagnostic::at);
}

Diagnostic Instance::InOwnFile(ValueFault fault) const {
  Diagnostic& error = fault.diagnostic;
  if (fault.origin <= kOwnFile || fault.origin - kOwnFile > base_names_.size()) return error;
  const std::string line = error.at.line > 0 ? fmt::format(", line {}", error.at.line) : "";
  error.cause = fmt::format("in the base '{}'{}: {}", base_names_[fault.origin - kOwnFile - 1],
                            line, error.cause);
  error.at = base_at_;
  return error;
}

Json Instance::ValueToEdit() const {
  Json copy = value_;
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
