#include "manifests/gate/chains.h"

namespace databuild {
namespace {

std::string EndingOf(const Chain& chain) {
  std::string text;
  for (size_t i = 0; i < chain.files.size(); ++i) {
    const bool is_original = chain.ends_with_original && i + 1 == chain.files.size();
    text += i == 0 ? ": " : is_original ? " = " : " -> ";
    text += chain.files[i];
  }
  return text;
}

}  // namespace

Chain Chain::To(const PackageSet& set, const Package& package, uint32_t member) {
  Chain chain;
  for (const uint32_t entry : set.ChainTo(package, member))
    chain.files.push_back(set.entries[entry].file());
  return chain;
}

Diagnostic Chains::Attach(Diagnostic found, Chain chain) {
  if (chain.files.empty()) return found;
  found.cause += EndingOf(chain);
  by_cause_[found.cause] = std::move(chain);
  return found;
}

Chain Chains::Detach(Diagnostic& found) const {
  const auto known = by_cause_.find(found.cause);
  if (known == by_cause_.end()) return {};
  found.cause.resize(found.cause.size() - EndingOf(known->second).size());
  return known->second;
}

}  // namespace databuild
