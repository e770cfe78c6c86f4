#include "manifests/export.h"

#include <fmt/core.h>

#include <set>

#include "core/path.h"
#include "core/platform/folder.h"
#include "core/text.h"
#include "manifests/output_folder.h"

namespace databuild {
namespace {

constexpr std::string_view kIndexName = "manifest.json";

std::string FileNameFor(const ManifestEntry& entry, const ManifestType& type) {
  const std::string suffix = "." + type.output_suffix;
  const bool has_suffix = type.output_suffix.empty() || AsciiLower(entry.path).ends_with(suffix);
  return has_suffix ? entry.path : entry.path + suffix;
}

bool Holds(const std::string& path, const ManifestEntry& entry) {
  const std::optional<FileStatus> status = StatusOf(path);
  if (!status || status->size != entry.size) return false;
  const Result<Digest> digest = DigestOfFile(path);
  return digest.ok() && *digest == entry.digest;
}

Status WriteBlob(BlobStore& store, const Digest& digest, const std::string& path) {
  DB_ASSIGN(AtomicFile file, AtomicFile::Create(path));
  DB_TRY(store.Stream(digest, [&](ByteView piece) { return file.Append(piece); }));
  return file.Publish(Durability::kLazy);
}

}  // namespace

Json ToJson(const ManifestEntry& entry, const ManifestType& type) {
  Json json = Json::Object();
  json.Add("guid", entry.guid.ToString()).Add("path", entry.path).Add("type", type.name);
  json.Add("size", entry.size).Add("digest", entry.digest.Hex());
  if (!entry.source.empty()) json.Add("source", entry.source);
  if (entry.failed) json.Add("failed", true);
  return json;
}

Result<ExportCounts> Export(const ManifestReader& manifest, const std::string& folder) {
  DB_ASSIGN(const std::vector<ManifestEntry> entries, manifest.ReadAll());
  DB_ASSIGN(OutputFolder output, OutputFolder::Open(folder));
  ExportCounts counts;
  std::set<std::string> taken = {std::string(kIndexName)};
  std::string index;
  for (const ManifestEntry& entry : entries) {
    Json row = ToJson(entry, manifest.TypeOf(entry.guid));
    if (entry.failed) {
      ++counts.failed;
    } else {
      std::string name = FileNameFor(entry, manifest.TypeOf(entry.guid));
      // A Raw file may be called `a.png.ktx2`, or `manifest.json`.
      if (!taken.insert(Fold(name)).second) name += "." + entry.guid.ToString();
      DB_ASSIGN(const std::string path, output.Claim(name));
      const bool unchanged = Holds(path, entry);
      if (!unchanged) DB_TRY(WriteBlob(manifest.store(), entry.digest, path));
      ++(unchanged ? counts.unchanged : counts.written);
      row.Add("file", name);
    }
    index += (index.empty() ? "\n" : ",\n") + WriteJson(row);
  }
  DB_ASSIGN(const std::string index_path, output.Claim(std::string(kIndexName)));
  DB_TRY(
      WriteFileIfChanged(index_path, fmt::format("{{\"manifest\": \"{}\", \"assets\": [{}\n]}}\n",
                                                 manifest.digest().Hex(), index)));
  DB_ASSIGN(counts.removed, output.RemoveUnclaimed());
  return counts;
}

}  // namespace databuild
