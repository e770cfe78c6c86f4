#include "builders/registry.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "core/wire.h"

namespace databuild {
namespace {

constexpr std::string_view kReservedSuffixes[] = {
    "bmp",  "comp", "flac",          "frag", "geom", "glb", "gltf", "hdr",
    "jpeg", "jpg",  "material.json", "mp3",  "obj",  "ogg", "opus", "package.json",
    "png",  "po",   "strings.csv",   "tesc", "tese", "tga", "vert", "wav"};

}  // namespace

bool BuilderRegistry::GivesWay(const Builder& builder) {
  return builder.info().type_id > kPackageType && builder.info().type_id < kFirstDeclaredType;
}

void BuilderRegistry::MakeRoomFor(const BuilderInfo& info) {
  const Builder* namesake = Find(info.type);
  if (namesake != nullptr && !GivesWay(*namesake)) namesake = nullptr;
  std::erase_if(by_suffix_, [&](const auto& entry) {
    const std::string& known = entry.first;
    const Builder* owner = entry.second;
    // The longest match wins, so `csv` is taken only if `item.csv` goes too.
    const auto takes = [&](const std::string& own) {
      return known == own || known.ends_with("." + own);
    };
    return owner != nullptr && owner->info().type_id < kFirstDeclaredType &&
           (owner == namesake || (std::ranges::count(kReservedSuffixes, known) == 0 &&
                                  (std::ranges::any_of(info.suffixes, takes) ||
                                   std::ranges::count(info.feeder_suffixes, known) > 0)));
  });
  if (namesake == nullptr) return;
  by_name_.erase(AsciiLower(info.type));
  types_.erase(TypeId{namesake->info().type_id});
}

Status BuilderRegistry::Add(std::unique_ptr<Builder> builder) {
  const BuilderInfo& info = builder->info();
  if (info.type_id >= kFirstDeclaredType) MakeRoomFor(info);
  const auto clash = [&](const std::string& what, const Builder& other) {
    return Error(codes::kTypeClash,
                 fmt::format("type {} has the same {} as {}", info.type, what, other.info().type),
                 "change one of them");
  };
  if (const Builder* other = Find(info.type)) return clash("name", *other);
  if (const Builder* other = Find(info.type_id)) return clash("number", *other);
  for (const std::string& suffix : info.suffixes) {
    const auto found = by_suffix_.find(suffix);
    if (found != by_suffix_.end() && found->second != nullptr) {
      return clash("suffix ." + suffix, *found->second);
    }
  }
  for (const std::string& suffix : info.suffixes) by_suffix_[suffix] = builder.get();
  for (const std::string& suffix : info.feeder_suffixes) by_suffix_.try_emplace(suffix, nullptr);
  by_name_[AsciiLower(info.type)] = builder.get();
  Type& type = types_[info.type_id];
  type.version = Hash128(Encode(info.type, info.type_id, info.versions));
  type.builder = std::move(builder);
  return {};
}

const Builder* BuilderRegistry::Find(std::string_view type) const {
  const auto found = by_name_.find(AsciiLower(type));
  return found == by_name_.end() ? nullptr : found->second;
}

const Builder* BuilderRegistry::Find(TypeId type) const {
  const auto found = types_.find(type);
  return found == types_.end() ? nullptr : found->second.builder.get();
}

BuilderRegistry::Match BuilderRegistry::MatchName(std::string_view folded_file_name) const {
  std::string_view rest = folded_file_name;
  std::string_view suffix;
  for (size_t dot = rest.find('.'); dot != std::string_view::npos; dot = rest.find('.')) {
    suffix = rest = rest.substr(dot + 1);
    if (const auto found = by_suffix_.find(suffix); found != by_suffix_.end()) {
      return {found->second, std::string(suffix), found->second == nullptr};
    }
  }
  return {.suffix = std::string(suffix)};
}

std::vector<const Builder*> BuilderRegistry::All() const {
  std::vector<const Builder*> builders;
  builders.reserve(types_.size());
  for (const auto& [id, type] : types_) builders.push_back(type.builder.get());
  return builders;
}

std::vector<std::string> BuilderRegistry::Names() const {
  std::vector<std::string> names;
  for (const Builder* builder : All()) names.push_back(builder->info().type);
  return names;
}

}  // namespace databuild
