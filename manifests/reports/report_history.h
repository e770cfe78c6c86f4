// Load times over builds: a file with a line of JSON for each set of bundles.
#pragma once
#include "core/json.h"
#include "manifests/reports/report.h"

namespace databuild {

inline constexpr size_t kKeptLoadRecords = 100;

Json ToJson(const LoadRecord& record);
/// Oldest first. Passes over a line that is damaged or of another version. The file may be absent.
Result<std::vector<LoadRecord>> ReadLoadHistory(const std::string& path);
/// Puts `record` last, in place of any of the same bundles, and returns what the file now holds.
Result<std::vector<LoadRecord>> RecordLoad(const std::string& path, const LoadRecord& record);

}  // namespace databuild
