// What a tool leaves in its folder. Nothing in it is trusted.
#pragma once
#include <optional>

#include "builders/job.h"
#include "core/result.h"

namespace databuild {

struct ToolReport {
  std::vector<std::string> references;
  Settings facts;
  std::vector<JobDiagnostic> diagnostics;
};

/// A file that the tool wrote. Nullopt when there is none; a link out of `root` is an error.
Result<std::optional<Bytes>> ReadProduct(const std::string& root, const std::string& path);
Result<ToolReport> ParseToolReport(ByteView bytes);
/// An imported file for each below `folder`, but dot files, in name order.
Result<std::vector<Part>> CollectOutputs(const std::string& folder);

}  // namespace databuild
