#include "databuild/build/asset.h"

#include <algorithm>

#include "core/text.h"

namespace databuild {

int64_t Group::Pack() const {
  return int64_t{type} << 48 | int64_t{excluded_regions} << 16 |
         int64_t{specialization.Pack()} << 2 | static_cast<int64_t>(stage);
}

Group Group::Unpack(int64_t packed) {
  return {static_cast<TypeId>(packed >> 48), Specialization::Unpack(packed >> 2),
          static_cast<Environment>(packed & 3), static_cast<uint32_t>(packed >> 16)};
}

bool Group::Enters(const Configuration& configuration) const {
  return stage >= configuration.environment && specialization.Serves(configuration.audience) &&
         !Excludes(configuration.audience.region);
}

uint64_t Asset::NameHash() const { return Hash64(Fold(name())); }

int64_t Asset::PackedGroup() const {
  return wanted || IsBlocked()
             ? Group{traits.type, specialization(), stage, excluded_regions}.Pack()
             : 0;
}

bool Asset::IsBlocked() const {
  return HasErrors(traits.problems) ||
         std::ranges::any_of(analysis.problems, &Diagnostic::is_error, &Problem::diagnostic);
}

const StoredPart* Asset::Replacement() const {
  const auto found = std::ranges::find_if(analysis.parts, &std::string::empty, &StoredPart::name);
  return found == analysis.parts.end() ? nullptr : &*found;
}

const SourceFile& Asset::FileAt(size_t index) const {
  return index == 0 ? file : analysis.includes[index - 1].file;
}

const std::string& Asset::SuffixAt(size_t index) const {
  return index == 0 ? traits.suffix : analysis.includes[index - 1].suffix;
}

const std::vector<Link>& Asset::LinksAt(size_t index) const {
  return index == 0 ? analysis.links : analysis.includes[index - 1].links;
}

std::vector<Link>& Asset::LinksAt(size_t index) {
  return index == 0 ? analysis.links : analysis.includes[index - 1].links;
}

}  // namespace databuild
