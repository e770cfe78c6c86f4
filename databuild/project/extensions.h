// The builders that teams add from the project file.
#pragma once
#include <map>
#include <string>

#include "builders/data/data_builder.h"
#include "builders/registry.h"
#include "core/known_digests.h"
#include "databuild/project/project.h"

namespace databuild {

Status AddCommandBuilders(const Project& project, KnownDigests& digests, BuilderRegistry& registry);

/// Loads each `[[plugin]]`, and returns their derived builders by type.
Result<std::map<std::string, Derivation>> LoadPlugins(const Project& project, KnownDigests& digests,
                                                      const schema::Schema& schema);

}  // namespace databuild
