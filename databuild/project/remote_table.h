#pragma once
#include "core/json.h"
#include "databuild/project/project.h"

namespace databuild {

/// Reads `[remote]`, which may be null, into `project.remote`.
Status ReadRemoteTable(const Json& json, Project& project);

}  // namespace databuild
