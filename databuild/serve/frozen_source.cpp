#include "databuild/serve/frozen_source.h"

#include <fmt/core.h>

#include <unordered_set>

#include "builders/builder.h"
#include "core/made_names.h"
#include "core/path.h"
#include "databuild/serve/http/media_types.h"
#include "formats/blob_path.h"
#include "manifests/export.h"

namespace databuild::serve {
namespace {

std::vector<FrozenAsset> FreezeAssets(std::vector<ManifestEntry> entries,
                                      const ManifestReader& manifest) {
  std::unordered_set<Guid> by_name;
  for (const ManifestEntry& entry : entries) {
    if (entry.guid.type() != kModelType) continue;
    by_name.insert(entry.guid);
    for (const ManifestReference& reference : entry.references) by_name.insert(reference.target);
  }
  std::vector<std::string> files = LooseFileNames(entries, manifest, "");
  std::vector<FrozenAsset> assets;
  assets.reserve(entries.size());
  for (size_t i = 0; i < entries.size(); ++i) {
    ManifestEntry& entry = entries[i];
    std::string type =
        MediaTypeOf(LooseFile(entry.path, manifest.TypeOf(entry.guid).output_suffix));
    assets.push_back({entry.guid, std::move(entry.path), std::move(files[i]), std::move(type),
                      entry.failed ? std::nullopt : std::optional(entry.digest),
                      by_name.contains(entry.guid)});
  }
  return assets;
}

}  // namespace

std::string InLooseFolder(std::string_view name) {
  return JoinPath(LoosePath(FolderOf(name)), FileNameOf(name));
}

Result<Digest> DigestInPath(std::string_view path) {
  if (const std::optional<Digest> digest = Digest::Parse(FileNameOf(path))) return *digest;
  return Error(codes::kUsage, fmt::format("'{}' is not a digest", path),
               "give 64 hexadecimal digits");
}

Json MemberList(const std::vector<Guid>& members, bool complete) {
  Json list = Json::Array();
  for (const Guid guid : members) list.Push(guid.ToString());
  return Json::Object().Add("members", std::move(list)).Add("complete", complete);
}

Result<FrozenSource> FrozenSource::Of(const LooseFiles& files, BlobStore& store) {
  DB_ASSIGN(const ManifestReader manifest, ManifestReader::Open(files.root, store));
  FrozenSource source{files.root};
  std::vector<ManifestEntry> all;
  for (const ManifestType& type : manifest.root().types) {
    for (const ManifestShard& shard : type.shards) {
      DB_ASSIGN(const Bytes bytes, store.Get(shard.digest));
      source.blobs[shard.digest] = bytes.size();
      DB_ASSIGN(std::vector<ManifestEntry> entries, DecodeManifestShard(bytes));
      for (ManifestEntry& entry : entries) {
        if (!entry.failed) source.blobs[entry.digest] = entry.size;
        all.push_back(std::move(entry));
      }
    }
  }
  source.assets = FreezeAssets(std::move(all), manifest);
  Json list = Json::Array();
  for (const auto& [name, members] : files.packages) {
    const Bytes text = WriteJson(MemberList(members, true));
    DB_ASSIGN(const Digest digest, store.Put(text));
    source.blobs[digest] = text.size();
    list.Push(Json::Object().Add("name", name).Add("href", BlobPath(digest)));
  }
  source.packages = WriteJson(Json::Object().Add("live", false).Add("packages", std::move(list)));
  return source;
}

}  // namespace databuild::serve
