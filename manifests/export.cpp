#include "manifests/export.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "core/made_names.h"
#include "core/platform/system.h"
#include "manifests/output_folder.h"

namespace databuild {
namespace {

constexpr std::string_view kIndexName = "manifest.json";
constexpr TypeId kModelTypeNumber = 3;

}  // namespace

std::vector<std::string> LooseFileNames(const std::vector<ManifestEntry>& entries,
                                        const ManifestReader& manifest, std::string_view reserved) {
  std::unordered_set<Guid> named;
  for (const ManifestEntry& entry : entries) {
    if (entry.guid.type() != kModelTypeNumber) continue;
    for (const ManifestReference& reference : entry.references) named.insert(reference.target);
  }
  std::vector<size_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(),
                        [&](size_t i) { return named.contains(entries[i].guid); });
  std::vector<std::pair<std::string, Guid>> files;
  files.reserve(entries.size());
  for (const size_t i : order) {
    const ManifestEntry& entry = entries[i];
    files.emplace_back(LooseFile(LoosePath(entry.path), manifest.TypeOf(entry.guid).output_suffix),
                       entry.guid);
  }
  SettleFileNames(files, reserved);
  std::vector<std::string> names(entries.size());
  for (size_t i = 0; i < order.size(); ++i) names[order[i]] = std::move(files[i].first);
  return names;
}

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
  const std::vector<std::string> files = LooseFileNames(entries, manifest, kIndexName);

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
      DB_ASSIGN(const bool written, output->Put(files[i], entry.digest, [&](const ByteSink& sink) {
        return manifest.store().Stream(entry.digest, sink);
      }));
      ++(written ? counts.written : counts.unchanged);
      row.Add("file", files[i]);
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
