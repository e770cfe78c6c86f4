// The builders that both programs have. This is the one place that knows the built-in ones.
#pragma once
#include <chrono>
#include <string>

#include "builders/registry.h"
#include "core/json.h"
#include "core/known_digests.h"

namespace databuild {

Result<BuilderRegistry> BuiltInBuilders();

/// Adds the builder of one `[[command]]` table, whose paths are from `folder`. `timeout` applies
/// unless the table has its own.
Status AddCommandBuilder(const Json& json, const std::string& folder, std::chrono::seconds timeout,
                         KnownDigests& digests, BuilderRegistry& registry);

}  // namespace databuild
