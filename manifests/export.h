#pragma once
#include <string>

#include "core/json.h"
#include "manifests/manifest_reader.h"

namespace databuild {

/// An entry as `manifest list --json` prints it.
Json ToJson(const ManifestEntry& entry, const ManifestType& type);

/// Each entry's file in a folder that also has `reserved`. Where two want one name, the one that a
/// model's URI leads to keeps it.
std::vector<std::string> LooseFileNames(const std::vector<ManifestEntry>& entries,
                                        const ManifestReader& manifest, std::string_view reserved);

struct ExportCounts {
  size_t written = 0;
  size_t unchanged = 0;
  size_t removed = 0;
  size_t failed = 0;
};

/// Writes each compiled asset as a file under `folder`, with an index, `manifest.json`. The index
/// names `build`, the manifest that this one is all or part of.
Result<ExportCounts> Export(const ManifestReader& manifest, const Digest& build,
                            const std::string& folder);

}  // namespace databuild
