#pragma once
#include <string>

#include "core/json.h"
#include "manifests/manifest_reader.h"

namespace databuild {

/// An entry as `manifest list --json` prints it.
Json ToJson(const ManifestEntry& entry, const ManifestType& type);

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
