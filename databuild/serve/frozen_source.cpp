#include "databuild/serve/frozen_source.h"

#include <fmt/core.h>

#include "core/path.h"
#include "formats/blob_path.h"

namespace databuild::serve {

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
  for (const ManifestType& type : manifest.root().types) {
    for (const ManifestShard& shard : type.shards) {
      DB_ASSIGN(const Bytes bytes, store.Get(shard.digest));
      source.blobs[shard.digest] = bytes.size();
      DB_ASSIGN(const std::vector<ManifestEntry> entries, DecodeManifestShard(bytes));
      for (const ManifestEntry& entry : entries) {
        if (!entry.failed) source.blobs[entry.digest] = entry.size;
      }
    }
  }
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
