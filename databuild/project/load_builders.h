#pragma once
#include <memory>

#include "builders/registry.h"
#include "core/known_digests.h"
#include "databuild/project/project.h"
#include "schema/schema.h"

namespace databuild {

struct ProjectTypes {
  KnownDigests tool_digests;
  BuilderRegistry builders;
  std::shared_ptr<const schema::Schema> schema;
};

/// Every asset type of a project: built in, wrapped around a command, and declared in a schema,
/// with its plug-in.
Result<ProjectTypes> LoadBuilders(const Project& project);

/// Needs none of the project's tools and plug-ins, which may be built from what it generates.
Result<schema::Schema> LoadSchema(const Project& project);
/// `file` is absolute, and may not be a link that leads out of the project.
Result<Bytes> ReadSchemaFile(const Project& project, const std::string& file);

}  // namespace databuild
