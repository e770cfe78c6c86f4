#include "manifests/export.h"

#include <fmt/core.h>

#include "core/platform/system.h"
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

}  // namespace

Json ToJson(const ManifestEntry& entry, const ManifestType& type) {
  Json json = Json::Object();
  json.Add("guid", entry.guid.ToString()).Add("path", entry.path).Add("type", type.name);
  json.Add("size", entry.size).Add("digest", entry.digest.Hex());
  if (!entry.source.empty()) json.Add("source", entry.source);
  if (entry.failed) json.Add("failed", true);
  return json;
}

Result<ExportCounts> Export(const ManifestReader& manifest, const Digest& build,
                            const std::string& folder) {
  DB_ASSIGN(const std::vector<ManifestEntry> entries, manifest.ReadAll());
  std::vector<std::pair<std::string, Guid>> files;
  files.reserve(entries.size());
  for (const ManifestEntry& entry : entries)
    files.emplace_back(FileNameFor(entry, manifest.TypeOf(entry.guid)), entry.guid);
  SettleFileNames(files, kIndexName);

  DB_ASSIGN(const auto output, OutputFolder::Open(folder));
  ExportCounts counts;
  std::string rows;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (Interrupted()) return InterruptedError();
    const ManifestEntry& entry = entries[i];
    Json row = ToJson(entry, manifest.TypeOf(entry.guid));
    if (entry.failed) {
      ++counts.failed;
    } else {
      DB_ASSIGN(const bool written,
                output->Put(files[i].first, entry.digest, [&](const ByteSink& sink) {
                  return manifest.store().Stream(entry.digest, sink);
                }));
      ++(written ? counts.written : counts.unchanged);
      row.Add("file", files[i].first);
    }
    rows += (rows.empty() ? "\n" : ",\n") + WriteJson(row);
  }
  const Bytes index =
      fmt::format("{{\"manifest\": \"{}\", \"assets\": [{}\n]}}\n", build.Hex(), rows);
  DB_TRY(output->Put(std::string(kIndexName), Sha256(index),
                     [&](const ByteSink& sink) { return sink(index); }));
  DB_ASSIGN(counts.removed, output->Commit());
  return counts;
}

}  // namespace databuild
