// The local API's methods that need only the workspace's database.
#pragma once
#include "core/diagnostic_json.h"
#include "databuild/workspace/workspace.h"

namespace databuild {

using LocalMethod = std::function<Result<Json>(Workspace&, const Json& params)>;

const std::map<std::string, LocalMethod>& LocalMethods();

/// A parameter that must be a string.
Result<std::string> TextOf(const Json& params, std::string_view name);

}  // namespace databuild
