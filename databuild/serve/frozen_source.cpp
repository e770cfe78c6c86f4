#include "databuild/serve/frozen_source.h"

#include <fmt/core.h>

#include "core/path.h"
#include "formats/blob_path.h"
#include "manifests/packages.h"

namespace databuild::serve {

Result<Digest> DigestInPath(std::string_view path) {
  if (const std::optional<Digest> digest = Digest::Parse(FileNameOf(path))) return *digest;
  return Error("usage", fmt::format("'{}' is not a digest", path), "give 64 hexadecimal digits");
}

Json MemberList(const std::vector<Guid>& members, bool complete) {
  Json list = Json::Array();
  for (const Guid guid : members) list.Push(guid.ToString());
  return Json::Object().Add("members", std::move(list)).Add("complete", complete);
}

Result<FrozenSource> FrozenSource::Of(const ManifestReader& manifest) {
  FrozenSource source{EncodeManifestRoot(manifest.root())};
  for (const ManifestType& type : manifest.root().types) {
    for (const ManifestShard& shard : type.shards) {
      DB_ASSIGN(const Bytes bytes, manifest.store().Get(shard.digest));
      source.blobs[shard.digest] = bytes.size();
      DB_ASSIGN(const std::vector<ManifestEntry> entries, DecodeManifestShard(bytes));
      for (const ManifestEntry& entry : entries) {
        if (!entry.failed) source.blobs[entry.digest] = entry.size;
      }
    }
  }
  DB_ASSIGN(const PackageSet set, ResolvePackages(manifest));
  Json list = Json::Array();
  for (const Package& package : set.packages) {
    std::vector<Guid> members;
    members.reserve(package.members.size());
    for (const uint32_t member : package.members) members.push_back(set.guids[member]);
    const Bytes text = WriteJson(MemberList(members, true));
    DB_ASSIGN(const Digest digest, manifest.store().Put(text));
    source.blobs[digest] = text.size();
    list.Push(Json::Object().Add("name", package.name).Add("href", BlobPath(digest)));
  }
  source.packages = WriteJson(Json::Object().Add("live", false).Add("packages", std::move(list)));
  return source;
}

}  // namespace databuild::serve
