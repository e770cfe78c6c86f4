#include "builders/data/resolve_reference.h"

#include <fmt/core.h>

#include <algorithm>

#include "builders/builder.h"

namespace databuild {
namespace {

constexpr size_t kFewLinks = 32;

std::pair<LinkKind, std::string_view> KeyOf(const InputLink* link) {
  return {link->kind, link->name};
}

// Empty for a type that only the project file declares.
std::string_view TypeName(const schema::Schema& schema, TypeId id) {
  constexpr std::pair<TypeId, std::string_view> kBuiltIn[] = {
      {kRawType, "Raw"},         {kTextureType, "Texture"},   {kModelType, "Model"},
      {kShaderType, "Shader"},   {kMaterialType, "Material"}, {kSoundType, "Sound"},
      {kStringsType, "Strings"}, {kPackageType, "Package"}};
  for (const auto& [built_in, name] : kBuiltIn) {
    if (built_in == id) return name;
  }
  const auto declared = std::ranges::find(schema.assets, id, &schema::AssetType::id);
  return declared == schema.assets.end() ? std::string_view() : declared->short_name;
}

// The engine checks types too, but only where a scan could tell it which one to expect.
Result<Guid> OfType(const schema::Schema& schema, const schema::Type& type, Guid guid,
                    const std::string& written) {
  const std::string_view actual = TypeName(schema, guid.type());
  if (actual.empty() || actual == type.asset) return guid;
  return Error(codes::kDataReference,
               fmt::format("names '{}', whose type is {}, not {}", written, actual, type.asset),
               fmt::format("name an asset of type {}", type.asset));
}

}  // namespace

PathResolver::PathResolver(const schema::Schema& schema, const InputFile& file)
    : schema_(schema), file_(file) {
  if (file.links.size() <= kFewLinks) return;
  sorted_.reserve(file.links.size());
  for (const InputLink& link : file.links) sorted_.push_back(&link);
  std::ranges::sort(sorted_, {}, KeyOf);
}

const InputLink* PathResolver::Find(LinkKind kind, std::string_view path) const {
  if (sorted_.empty()) return file_.Find(kind, path);
  const std::pair key(kind, path);
  const auto found = std::ranges::lower_bound(sorted_, key, {}, KeyOf);
  return found != sorted_.end() && KeyOf(*found) == key ? *found : nullptr;
}

Result<Guid> PathResolver::operator()(const schema::Type& type, const std::string& path) const {
  const bool weak = type.kind == schema::Kind::kWeakRef;
  const InputLink* link = Find(weak ? LinkKind::kWeakReference : LinkKind::kReference, path);
  if (link != nullptr && !link->guid.is_null()) return OfType(schema_, type, link->guid, path);
  if (weak) return Guid{};
  return Error(codes::kDataReference, fmt::format("names '{}', which was not found", path),
               "correct the path, or add the file");
}

GuidResolver::GuidResolver(const schema::Schema& schema, const Job& job) : schema_(schema) {
  for (const InputFile& file : job.files) {
    for (const InputLink& link : file.links) known_.push_back(link.guid);
  }
  std::ranges::sort(known_);
}

Result<Guid> GuidResolver::operator()(const schema::Type& type, const std::string& text) const {
  const Guid guid = Guid::Parse(text).value_or(Guid{});
  if (!guid.is_null() && std::ranges::binary_search(known_, guid))
    return OfType(schema_, type, guid, text);
  return Error(codes::kDataReference,
               fmt::format("is '{}', which is not a GUID that this asset knows", text),
               "copy a reference from the asset or from one of its dependencies");
}

}  // namespace databuild
